package compile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracedeck/capture/kernel/includes"
	"tracedeck/capture/kernel/spirv"
	"tracedeck/internal/textfile"
	"tracedeck/internal/units"
)

// Language is what a source is written in.
type Language string

// The languages.
const (
	OpenCL Language = "opencl"
	GLSL   Language = "glsl"
	SPIRV  Language = "spirv"
	HIP    Language = "hip"
	CUDA   Language = "cuda"
)

// Languages lists them.
var Languages = []Language{OpenCL, GLSL, SPIRV, HIP, CUDA}

// Extensions gives the language of a file's name.
var Extensions = map[string]Language{
	".cl": OpenCL, ".ocl": OpenCL, ".comp": GLSL, ".glsl": GLSL, ".spv": SPIRV, ".hip": HIP, ".cu": CUDA, ".cuh": CUDA,
}

// Title is the language's proper name.
func (l Language) Title() string { return titles[l] }

var titles = map[Language]string{OpenCL: "OpenCL C", GLSL: "GLSL", SPIRV: "SPIR-V", HIP: "HIP", CUDA: "CUDA"}

// FindLanguage reads a language's name in any letter case.
func FindLanguage(name string) (Language, error) {
	for _, l := range Languages {
		if strings.EqualFold(name, string(l)) || strings.EqualFold(name, l.Title()) {
			return l, nil
		}
	}
	return "", fmt.Errorf("%q is no language that can be analyzed; choose opencl, glsl, spirv, hip or cuda", name)
}

const (
	mostSourceBytes = 16 << 20
	// mainStem names the copy of a source that is compiled, which is how its lines are told from those of headers.
	mainStem = "tracedeck-source"
)

// Source is what is compiled.
type Source struct {
	// Name is what messages call it.
	Name     string
	Language Language
	// Text has plain line ends. For SPIR-V it is the source that the module embeds, if any.
	Text   string
	Binary []byte
	// Includes are the absolute folders in which headers are sought, and Options the rest of what the compiler is told.
	Includes, Options []string
	// Kept has the files that a captured program included, which go before any on the disk.
	Kept includes.Set
}

// ReadFile reads a source. Without a language, the file's name tells it.
func ReadFile(path string, language Language) (*Source, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	if spirv.Is(data) {
		language = SPIRV
	} else if language == "" {
		language = Extensions[strings.ToLower(filepath.Ext(path))]
	}
	if language == "" {
		return nil, fmt.Errorf("the name of %s does not tell its language: end it in .cl, .comp, .hip or .cu, or choose the language", path)
	}
	s, err := NewSource(path, language, data)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	s.Includes = []string{folder}
	return s, err
}

func readLimited(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > mostSourceBytes:
		return nil, fmt.Errorf("%s is larger than the %s that a source may have", path, units.Bytes(mostSourceBytes))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, mostSourceBytes))
}

// NewSource makes a source of a file's content.
func NewSource(name string, language Language, data []byte) (*Source, error) {
	s := &Source{Name: name, Language: language}
	if language == SPIRV {
		module, err := spirv.Read(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		s.Binary, data = data, []byte(module.Source)
	}
	text := strings.ToValidUTF8(textfile.Decode(data), "\ufffd")
	s.Text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if strings.Contains(s.Text, "\x00") {
		return nil, fmt.Errorf("%s is not text, so it is no %s source", name, language.Title())
	}
	return s, nil
}

// HasKernels is false for SPIR-V without a compute shader. Of other sources only compiling tells.
func (s *Source) HasKernels() bool {
	module, _ := spirv.Read(s.Binary) // NewSource has read it
	return s.Language != SPIRV || len(module.Entries) > 0
}

var takesValue = []string{"-D", "-U", "-I"}

// JoinValues makes one word of each define or include folder that is given as two.
func JoinValues(words []string) (options []string) {
	for _, word := range words {
		if last := len(options) - 1; last >= 0 && slices.Contains(takesValue, options[last]) {
			options[last] += word
		} else {
			options = append(options, word)
		}
	}
	return options
}

// AddOptions takes a compiler's options, whose relative include folders start from a folder.
func (s *Source) AddOptions(options []string, folder string) error {
	for _, option := range JoinValues(options) {
		if slices.Contains(takesValue, option) {
			return fmt.Errorf("the option %s lacks its value", option)
		}
		switch include, is := strings.CutPrefix(option, "-I"); {
		case s.Language != OpenCL && strings.HasPrefix(option, "-cl-"): // it is for another of the sources
		case !is:
			s.Options = append(s.Options, option)
		case filepath.IsAbs(include):
			s.Includes = append(s.Includes, include)
		default:
			s.Includes = append(s.Includes, filepath.Join(folder, include))
		}
	}
	return nil
}

// arguments returns the options and the include folders, spelled as every compiler takes them.
func (s *Source) arguments() []string {
	arguments := slices.Clone(s.Options)
	for _, folder := range s.Includes {
		arguments = append(arguments, "-I"+folder)
	}
	return arguments
}

var includeLine = regexp.MustCompile(`(?m)^\W*#\s*include\s*["<]([^">\n]+)`)

// Headers returns the paths at which the source may find a header, directly or not, whether or not one is there.
func (s *Source) Headers() (paths []string) {
	const most = 4096
	seen := map[string]bool{}
	var scan func(text string, folders []string)
	scan = func(text string, folders []string) {
		for _, include := range includeLine.FindAllStringSubmatch(text, -1) {
			for _, folder := range folders {
				if path := filepath.Join(folder, include[1]); !seen[path] && len(paths) < most {
					seen[path] = true
					paths = append(paths, path)
					if header, err := readLimited(path); err == nil {
						scan(string(header), append([]string{filepath.Dir(path)}, s.Includes...))
					}
				}
			}
		}
	}
	scan(s.Text, s.Includes)
	return paths
}
