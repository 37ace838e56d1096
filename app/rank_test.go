package app

import (
	"strings"
	"testing"

	"tracedeck/capture/trace"
)

func TestTheInnermostLauncherGivesTheRank(t *testing.T) {
	for variables, want := range map[string]int64{
		"":                          trace.Null,
		"SLURM_PROCID=1 PMI_RANK=5": 5,
		"SLURM_PROCID=1 RANK=5":     5,
		"PMIX_RANK=1 RANK=3 TORCHELASTIC_RUN_ID=job":                                     3,
		"OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 RANK=3 LOCAL_RANK=1 WORLD_SIZE=4": 3,
		"OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 RANK=0":                           1,
		"OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 RANK=0 LOCAL_RANK=0 WORLD_SIZE=1": 1,
	} {
		env := map[string]string{}
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			env[name] = value
		}
		if got := launcherRank(func(name string) string { return env[name] }); got != want {
			t.Errorf("%s: got %d, want %d", variables, got, want)
		}
	}
}
