package vulkan

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"tracedeck/capture/sources/source"
	"tracedeck/internal/atomicfile"
)

const (
	layerName         = "VK_LAYER_TRACEDECK_capture"
	dataFolder        = "tracedeck-vulkan"
	manifestFolder    = "vulkan/explicit_layer.d"
	addedPathVariable = "VK_ADD_LAYER_PATH"
	defaultDataDirs   = "/usr/local/share:/usr/share"
	layersVariable    = "VK_INSTANCE_LAYERS"
)

// prepare puts the layer before the user's own, so that a validation layer checks what it adds. Some loaders order
// layers by name list and some by search path, and all ignore the added path when the other one is set.
func prepare(l *source.Launch) error {
	data := filepath.Join(l.CacheDir, dataFolder)
	dir := filepath.Join(data, manifestFolder)
	if err := writeManifest(dir, l.Agent); err != nil {
		return err
	}
	putFirst := func(variable, path, ours string) {
		l.Env.Set(variable, strings.Join(slices.Insert(l.Env.List(variable, ours), 0, path), ":"))
	}
	switch loader, err := os.ReadFile(l.FindLibrary("libvulkan.so.1")); {
	case l.Env.Get("VK_LAYER_PATH") != "":
		putFirst("VK_LAYER_PATH", dir, filepath.Join(dataFolder, manifestFolder))
	case err == nil && !bytes.Contains(loader, []byte(addedPathVariable)): // such as Ubuntu 22.04's
		l.Env.Set("XDG_DATA_DIRS", cmp.Or(l.Env.Get("XDG_DATA_DIRS"), defaultDataDirs))
		putFirst("XDG_DATA_DIRS", data, dataFolder)
	default:
		putFirst(addedPathVariable, dir, filepath.Join(dataFolder, manifestFolder))
	}
	others := slices.DeleteFunc(l.Env.List(layersVariable, layerName), func(name string) bool { return name == layerName })
	l.Env.Set(layersVariable, strings.Join(slices.Insert(others, 0, layerName), ":"))
	return nil
}

const manifest = `{
  "file_format_version": "1.1.2",
  "layer": {
    "name": %q,
    "type": "GLOBAL",
    "library_path": %s,
    "api_version": "1.4.0",
    "implementation_version": "1",
    "description": "Tracedeck's capture agent",
    "functions": {"vkNegotiateLoaderLayerInterfaceVersion": "tracedeck_vulkan_negotiate"}
  }
}
`

// writeManifest names the library relative to the manifest, so that no character of the user's path can upset a loader.
func writeManifest(dir, library string) error {
	relative, err := filepath.Rel(dir, library)
	if err != nil {
		return err
	}
	quoted, err := json.Marshal(relative)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "layer.json")
	content := fmt.Appendf(nil, manifest, layerName, quoted)
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, content) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, content, 0o644)
}

// driverFiles returns the places that the loader would read drivers' manifests from.
func driverFiles(env source.Env) []string {
	if chosen := cmp.Or(env.Get("VK_DRIVER_FILES"), env.Get("VK_ICD_FILENAMES")); chosen != "" {
		return filepath.SplitList(chosen)
	}
	home := env.Get("HOME")
	var files []string
	for _, dir := range filepath.SplitList(strings.Join([]string{
		cmp.Or(env.Get("XDG_CONFIG_HOME"), home+"/.config"), cmp.Or(env.Get("XDG_CONFIG_DIRS"), "/etc/xdg"), "/etc",
		cmp.Or(env.Get("XDG_DATA_HOME"), home+"/.local/share"), cmp.Or(env.Get("XDG_DATA_DIRS"), defaultDataDirs),
	}, ":")) {
		files = append(files, filepath.Join(dir, "vulkan/icd.d"))
	}
	return append(files, filepath.SplitList(env.Get("VK_ADD_DRIVER_FILES"))...)
}

func noDriver(l *source.Launch) string {
	for _, path := range driverFiles(l.Env) {
		entries, _ := os.ReadDir(path) // a file or a missing folder has none
		if info, err := os.Stat(path); len(entries) > 0 || err == nil && !info.IsDir() {
			return ""
		}
	}
	return "No Vulkan driver is installed. Install your GPU vendor's, or mesa-vulkan-drivers, which can also run on the CPU."
}
