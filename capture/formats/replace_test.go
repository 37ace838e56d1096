package formats

import (
	"os"
	"path/filepath"
	"testing"

	"tracedeck/capture/trace"
)

func TestAnExportReplacesOnlyItsOwnKind(t *testing.T) {
	capture, dir := everything(t), t.TempDir()
	stored, err := os.ReadFile(capture.Path())
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{
		"capture": string(stored), "train.py": "print(1)\n", "package.json": `{"name": "mine"}`, "mine.csv": "name,time\na,1\n",
		"index.html": "<!DOCTYPE html>\n<title>Mine</title>", "folded": "main;work 12\nmain 3\n", "gltf": `{"asset":{}}`, "glb": "glTF\x02",
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"chrome", "perfetto", "csv", "sqlite", "codexl", "html"} {
		format, _ := FindExporter(name, "")
		if err := (Export{Format: format}).ToFile(t.Context(), capture, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		files[name] = ""
	}
	for _, format := range Exporters {
		for name := range files {
			if err := format.checkReplace(filepath.Join(dir, name)); (err == nil) != (name == format.Name) {
				t.Errorf("%s over %s: %v", format.Name, name, err)
			}
		}
	}
	csv, _ := FindExporter("csv", "")
	for _, table := range trace.Tables() {
		export := Export{Format: csv, Options: Options{Table: table.Name, Separator: ';'}}
		if err := export.ToFile(t.Context(), capture, filepath.Join(dir, "csv")); err != nil {
			t.Error(err)
		}
	}
}
