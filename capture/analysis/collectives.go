package analysis

import (
	"regexp"

	"tracedeck/capture/trace"
)

// collectiveName matches the kernels of communication libraries, mangled or not, by what precedes their parameters.
var collectiveName = regexp.MustCompile(
	`(?i)^(([^(<]|\(anonymous namespace\))*[^a-z(<])?` +
		`(nccl|rccl|msccl|oneccl|nvshmem|rocshmem|cross_device_reduce|(one_?shot|two_?shot|multimem)_?all_?(reduce|gather))`)

// isCollective reports whether a kernel runs until the other ranks arrive, so that its time is mostly theirs.
func isCollective(name string) bool { return collectiveName.MatchString(name) }

func (s *scan) collective(name trace.Str) bool {
	is, known := s.collectives[name]
	if !known {
		is = isCollective(s.t.Text(name))
		s.collectives[name] = is
	}
	return is
}
