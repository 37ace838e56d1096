package workflows

import (
	"os"
	"strings"
	"testing"
)

func TestHostsAreReadAsPeopleSaveThem(t *testing.T) {
	s := NewStore(t.TempDir(), offer)
	for text, want := range map[string]string{
		"\ufeff[[Host]]\r\n\r\nName = 'Lab'\r\nprefix = 'srun'\r\n": "",
		"[[host]]\nname = 'lab'\nprefx = 'srun'\n":                  "unknown key",
		"[[host]]\nname = 'lab'\n[[host]]\nname = 'LAB'\n":          "two hosts are named LAB",
		"[[host]]\nname = 'lab'\n[[Host]]\nname = 'gpu3'\n":         "write [[host]] and [[Host]] in the same letter case",
		"[[host]]\nname = 'lab'\ndestination = '-p 22 lab'\n":       "options go in ssh's config",
	} {
		if err := os.WriteFile(s.hostsPath(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		h, err := s.Host("lab")
		if want == "" && (err != nil || h != Host{Name: "Lab", Prefix: "srun"}) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %+v, %v", text, h, err)
		}
	}
}

func TestCommentsStayWithTheirHost(t *testing.T) {
	s := NewStore(t.TempDir(), offer)
	const typed = "[[host]]\nname = 'old'\nprefix = 'srun'\n\n# the lab\n[[host]]\nname = 'lab'\n\n" +
		"# the cluster\n[[host]]\nprefix = 'srun' # one GPU\nname = 'cluster'\n"
	if err := os.WriteFile(s.hostsPath(), []byte(typed), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := s.RemoveHost("old"); err != nil {
		t.Fatal(err)
	}
	const want = "version = 1\n\n# the lab\n[[host]]\nname = \"lab\"\n\n" +
		"# the cluster\n[[host]]\nname = \"cluster\"\n# one GPU\nprefix = \"srun\"\n"
	if got, err := os.ReadFile(s.hostsPath()); err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEachHostHasItsOwnApplicationsWithPathsAsTyped(t *testing.T) {
	s := NewStore(t.TempDir(), offer)
	w := Default()
	w.Name = "Mine"
	w, err := s.AddWorkflow(w)
	for _, host := range []string{"", "lab", "cluster"} {
		if err == nil {
			_, err = s.On(host).AddApplication(Application{Program: "~/saxpy", Dir: "runs", Workflow: w.ID})
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := s.DeleteWorkflow("Mine", true); err != nil {
		t.Fatal(err)
	}
	listed, problems := s.On("LAB").Applications()
	if len(listed) != 1 || problems != nil || listed[0].Program != "~/saxpy" || listed[0].Dir != "runs" || listed[0].Workflow == w.ID {
		t.Errorf("got %+v, %v", listed, problems)
	}
}
