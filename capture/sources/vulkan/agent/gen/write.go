package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const banner = "// Generated from vulkan_core.h and capture/sources/vulkan/agent/*.txt. Do not edit.\n"

func (a *api) writeHeader(out *bytes.Buffer) {
	fmt.Fprintf(out, "%s#define TD_VK_FUNCTIONS %d\nstruct td_vk_next { union {\n", banner, len(a.functions))
	out.WriteString("PFN_vkVoidFunction all[TD_VK_FUNCTIONS];\nstruct {\n")
	for _, f := range a.functions {
		fmt.Fprintf(out, "    PFN_%s %[1]s;\n", f.name)
	}
	out.WriteString("}; }; };\n")
}

func (a *api) writeSource(out *bytes.Buffer) {
	out.WriteString(banner)
	for _, header := range a.includes {
		fmt.Fprintf(out, "#include %q\n", header)
	}
	var table strings.Builder
	for i, f := range a.functions {
		format := a.writeWrapper(out, i, f)
		fmt.Fprintf(&table, "    {.core = {.api = TD_API_VULKAN, .name = %q, .format = %q}, .wrapper = (PFN_vkVoidFunction)wrap_%[1]s, .of_device = %[3]t},\n",
			f.name, format, f.owner() == "device" || f.owner() == "buffer")
	}
	fmt.Fprintf(out, "\nstruct td_vk_function td_vk_functions[TD_VK_FUNCTIONS] = {\n%s};\n", &table)
	out.WriteString("\nsize_t td_vk_structure_size(VkStructureType type) {\n    switch (type) {\n")
	for _, s := range a.structures {
		fmt.Fprintf(out, "    case %s: return sizeof(%s);\n", s[0], s[1])
	}
	out.WriteString("    default: return 0;\n    }\n}\n")
}

// local is a parameter's name within its wrapper.
func (f *function) local(i int) string {
	switch name := f.params[i].name; {
	case i == 0 && f.owner() != "":
		return "handle"
	case slices.Contains(locals, name):
		return name + "_"
	default:
		return name
	}
}

// recorded returns the format of a function's arguments and the expressions of those that are known before the call.
func (a *api) recorded(f *function) (format, values []string) {
	for i, p := range f.params {
		if verb := a.verbs[p.typ]; verb != "" && p.array == "" {
			format, values = append(format, p.name+"="+verb), append(values, "(uint64_t)"+f.local(i))
		}
	}
	for _, hook := range f.hooks["arg"] {
		label, expression, _ := strings.Cut(hook, " ")
		format, values = append(format, label), append(values, "(uint64_t)("+expression+")")
	}
	return format, values
}

// returned is the expression for the handle that a function gives out (the first, if there are several), or "".
func (a *api) returned(f *function) string {
	last := f.params[len(f.params)-1]
	typ, isPointer := strings.CutSuffix(last.typ, "*")
	creates := strings.HasPrefix(f.name, "vkCreate") || strings.HasPrefix(f.name, "vkAllocate")
	if !isPointer || !a.handles[typ] || !creates || f.result != "VkResult" {
		return ""
	}
	return fmt.Sprintf("&(uint64_t){result == VK_SUCCESS ? (uint64_t)*%s : 0}", last.name)
}

var findOwner = map[string][]string{
	"instance": {"struct td_vk_instance *instance = td_vk_instance(handle)"},
	"device":   {"struct td_vk_device *device = td_vk_device(handle)"},
	"buffer":   {"struct td_vk_buffer *buffer = td_vk_buffer(handle)", "struct td_vk_device *device = buffer->device"},
}

func (a *api) writeWrapper(out *bytes.Buffer, index int, f *function) string {
	var declared, passed []string
	for i, p := range f.params {
		declared, passed = append(declared, p.typ+" "+f.local(i)+p.array), append(passed, f.local(i))
	}
	format, values := a.recorded(f)
	returned := a.returned(f)
	if returned != "" {
		format = append(format, "returned=%x")
	}
	isCommand := strings.HasPrefix(f.name, "vkCmd")

	lines := append([]string{fmt.Sprintf("struct td_vk_function *function = &td_vk_functions[%d]", index)}, findOwner[f.owner()]...)
	if f.owner() != "" {
		table := strings.Replace(f.owner(), "buffer", "device", 1)
		lines = append(lines, fmt.Sprintf("PFN_%s next __attribute__((unused)) = %s->next.%[1]s", f.name, table))
	}
	lines = append(lines, f.hooks["before"]...)
	if isCommand {
		lines = append(lines, "td_vk_command_begin(buffer, function)")
	}
	lines = append(lines, "struct td_call call = {0}",
		fmt.Sprintf("if (td_armed(TD_API_VULKAN)) td_vk_call_begin(&call, function, (uint64_t[]){%s}, %d, %d)",
			cmp.Or(strings.Join(values, ", "), "0"), len(values), len(format)))
	lines = append(lines, f.call(passed, cmp.Or(returned, "NULL"))...)
	if isCommand {
		if f.hooks["instead"] == nil {
			lines = append(lines, fmt.Sprintf("if (buffer->twin) next(%s)", strings.Join(append([]string{"buffer->twin"}, passed[1:]...), ", ")))
		}
		lines = append(lines, fmt.Sprintf("td_vk_command_end(buffer, function, %s)", f.values()))
	}
	lines = append(lines, f.ending()...)
	fmt.Fprintf(out, "\nstatic %s VKAPI_CALL wrap_%s(%s) {\n    %s;\n}\n", f.result, f.name, strings.Join(declared, ", "), strings.Join(lines, ";\n    "))
	return strings.Join(format, " ")
}

func (f *function) call(passed []string, returned string) []string {
	call, result := "next("+strings.Join(passed, ", ")+")", "0"
	if instead := f.hooks["instead"]; instead != nil {
		call = instead[0]
	}
	if f.result != "void" {
		call = f.result + " result = " + call
	}
	if f.result == "VkResult" {
		result = "result"
	}
	return []string{call, fmt.Sprintf("if (call.record) td_vk_call_end(&call, %s, %s)", result, returned)}
}

func (f *function) values() string {
	values := f.hooks["values"]
	if values == nil {
		return "NULL"
	}
	if pointer, ok := strings.CutPrefix(values[0], "&"); ok {
		return pointer
	}
	return "(uint64_t[3]){" + values[0] + "}"
}

func (f *function) ending() (lines []string) {
	for _, hook := range f.hooks["success"] {
		if f.result == "VkResult" {
			hook = "if (result >= 0) { " + hook + "; }"
		}
		lines = append(lines, hook)
	}
	lines = append(lines, f.hooks["after"]...)
	if f.result == "VkResult" && f.owner() == "device" {
		lines = append(lines, "if (result == VK_ERROR_DEVICE_LOST) td_vk_lost(device)")
	}
	if f.result != "void" {
		lines = append(lines, "return result")
	}
	return lines
}
