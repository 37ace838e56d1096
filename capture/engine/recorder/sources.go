package recorder

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

// sources is all that the recorder knows of APIs. A record that names its API goes by byBit, and the others by the rest.
type sources struct {
	byBit              map[spool.API]*agentSource
	stackRules         stackRules
	includingLanguages []string
	rayNames           source.RayNames
}

// agentSource is a source that the agent records, with its API as a string of the capture.
type agentSource struct {
	source.Agent
	API trace.Str
}

func gatherSources(list source.List, w *trace.Writer) sources {
	all := sources{byBit: map[spool.API]*agentSource{}}
	for _, s := range list {
		if s.Agent == nil {
			continue
		}
		all.byBit[s.Agent.Bit] = &agentSource{*s.Agent, w.Str(s.API)}
		all.stackRules = append(all.stackRules, s.Agent.Stacks)
		if s.Agent.IncludingLanguage != "" {
			all.includingLanguages = append(all.includingLanguages, s.Agent.IncludingLanguage)
		}
		if s.Agent.Rays != nil {
			all.rayNames = *s.Agent.Rays
		}
	}
	return all
}

func (all *sources) source(bit spool.API) *agentSource {
	if s := all.byBit[bit]; s != nil {
		return s
	}
	return &agentSource{}
}
