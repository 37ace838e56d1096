package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	const want = "é\r\n"
	path := filepath.Join(t.TempDir(), "file")
	for _, saved := range []string{want, "\ufeff" + want, "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\r\x00\n"} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if text, err := Read(path, int64(len(want))); text != want || err != nil {
			t.Errorf("Read of %q gives %q, %v", saved, text, err)
		}
		if text := Decode([]byte(saved)); text != want {
			t.Errorf("Decode of %q gives %q", saved, text)
		}
		if _, err := Read(path, int64(len(want))-1); err == nil || !strings.Contains(err.Error(), path+": the file is over the limit of 3 B") {
			t.Errorf("Read of %q past the limit gives %v", saved, err)
		}
	}
}
