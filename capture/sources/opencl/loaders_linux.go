package opencl

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/atomicfile"
)

const (
	layersVariable  = "OPENCL_LAYERS"
	driversVariable = "OCL_ICD_FILENAMES"
	vendorsVariable = "OCL_ICD_VENDORS"
	agentVendorFile = "tracedeck.icd"
)

// prepare offers the agent both as a layer and as one more driver; it takes the first way that the loader allows.
// It is the first layer, nearest the driver, so the user's own layers see just what they would without it.
func prepare(l *source.Launch) error {
	name := filepath.Base(l.Agent)
	layers := strings.Join(slices.Insert(l.Env.List(layersVariable, name), 0, l.Agent), ":")
	l.Env.Set(layersVariable, layers)
	l.Env.Set(spool.LayersVariable, layers)
	l.Env.Set(driversVariable, strings.Join(append(l.Env.List(driversVariable, name), l.Agent), ":"))
	l.Env.Set(spool.DriversVariable, l.Env.Get(driversVariable))
	if loader := readLoader(l); loader != nil && !reads(loader, layersVariable) && !reads(loader, driversVariable) {
		return addVendor(l, loader)
	}
	return nil
}

func readLoader(l *source.Launch) []byte {
	loader, _ := os.ReadFile(l.FindLibrary("libOpenCL.so.1")) // without one there is nothing to adapt to
	return loader
}

func reads(loader []byte, variable string) bool { return bytes.Contains(loader, []byte(variable)) }

// builtInVendors finds a loader's own vendors folder, which in a conda environment is not the system's.
var builtInVendors = regexp.MustCompile(`\x00(/[^\x00]*OpenCL/vendors)/?\x00`)

// vendorDrivers returns the folder that a loader would search, and the libraries that it would find through it.
func vendorDrivers(env source.Env, loader []byte) (dir string, libraries []string) {
	dir = "/etc/OpenCL/vendors"
	if found := builtInVendors.FindSubmatch(loader); found != nil {
		dir = string(found[1])
	}
	dir = cmp.Or(env.Get("OPENCL_VENDOR_PATH"), dir)
	var files []string
	chosen := env.Get(vendorsVariable)
	switch info, err := os.Stat(chosen); {
	case chosen == "" || err == nil && info.IsDir():
		dir = cmp.Or(chosen, dir)
		entries, _ := os.ReadDir(dir) // a missing folder has no drivers
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".icd" && entry.Name() != agentVendorFile {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	case filepath.Ext(chosen) == ".icd":
		files = []string{filepath.Join(dir, chosen), chosen}
	case filepath.IsAbs(chosen) && err != nil:
		return chosen, nil
	default:
		return dir, []string{chosen}
	}
	for _, file := range files {
		if content, err := os.ReadFile(file); err == nil {
			libraries = append(libraries, strings.TrimSpace(string(content)))
		}
	}
	return dir, libraries
}

// addVendor serves ocl-icd before 2.3, which reads nothing but a folder: it gets a copy with the agent added.
func addVendor(l *source.Launch, loader []byte) error {
	_, libraries := vendorDrivers(l.Env, loader)
	files := map[string]string{agentVendorFile: l.Agent}
	for i, library := range libraries {
		files[fmt.Sprintf("%02d.icd", i)] = library
	}
	dir := filepath.Join(l.CacheDir, "opencl-vendors", fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprint(files))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, library := range files {
		if err := atomicfile.WriteFile(filepath.Join(dir, name), []byte(library+"\n"), 0o644); err != nil {
			return err
		}
	}
	l.Env.Set(vendorsVariable, dir+"/")
	return nil
}

func noDriver(l *source.Launch) string {
	dir, libraries := vendorDrivers(l.Env, readLoader(l))
	libraries = append(libraries, l.Env.List(driversVariable, filepath.Base(l.Agent))...)
	const remedy = "Install your GPU vendor's OpenCL driver, or pocl-opencl-icd to run kernels on the CPU."
	if len(libraries) == 0 {
		return fmt.Sprintf("No OpenCL driver is installed: %s lists none. %s", dir, remedy)
	}
	if !slices.ContainsFunc(libraries, func(library string) bool { return l.FindLibrary(library) != "" }) {
		return fmt.Sprintf("No OpenCL driver is installed: %s is listed, but is not there. %s", libraries[0], remedy)
	}
	return ""
}
