package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"tracedeck/internal/field"
	"tracedeck/internal/tomlfile"
)

// Host is another machine to capture on. It holds no credential: ssh has those.
type Host struct {
	Name string `toml:"name"`
	// Destination is what ssh is given, such as "me@login" or an alias from its config. Empty means the name.
	Destination string `toml:"destination,omitempty"`
	// Prefix is shell text that goes before the recorder's command there, such as "srun --gpus 1".
	Prefix string `toml:"prefix,omitempty"`
}

// Address returns what ssh is given.
func (h Host) Address() string { return cmp.Or(h.Destination, h.Name) }

// Validate returns a *field.Error for the first part that cannot be used.
func (h Host) Validate() error {
	odd := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	switch {
	case h.Name == "":
		return field.Errorf("name", "name the host")
	case strings.ContainsFunc(h.Name, odd) || h.Name[0] == '-':
		return field.Errorf("name", "%q cannot name a host: it must be one word that does not begin with a dash", h.Name)
	case strings.ContainsFunc(h.Destination, odd) || strings.HasPrefix(h.Destination, "-"):
		return field.Errorf("destination",
			"%q is not of the form [USER@]HOST or ssh://[USER@]HOST:PORT; options go in ssh's config", h.Destination)
	case strings.ContainsFunc(h.Prefix, unicode.IsControl):
		return field.Errorf("prefix", "it must be one line; join commands with &&")
	}
	return nil
}

type hostsFile struct {
	Version int    `toml:"version"`
	Hosts   []Host `toml:"host"`
}

func (s *Store) hostsPath() string { return filepath.Join(s.dir, "hosts.toml") }

// Hosts returns the saved hosts.
func (s *Store) Hosts() ([]Host, error) {
	source, err := tomlfile.Read(s.hostsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file hostsFile
	if err == nil {
		err = source.Decode(&file)
	}
	if err != nil {
		return nil, err
	}
	for i, h := range file.Hosts {
		if err := h.Validate(); err != nil {
			return nil, source.Blame(fmt.Errorf("host %d: %s", i+1, err.Error()))
		}
		if indexOfHost(file.Hosts, h.Name) < i {
			return nil, source.Blame(fmt.Errorf("two hosts are named %s", h.Name))
		}
	}
	return file.Hosts, nil
}

func indexOfHost(hosts []Host, name string) int {
	return slices.IndexFunc(hosts, func(h Host) bool { return strings.EqualFold(h.Name, name) })
}

// Host returns the saved host of that name, in any letter case. Any other name stands for itself, with no prefix.
// A damaged file is an error, since a lost prefix would run the program on a login node.
func (s *Store) Host(name string) (Host, error) {
	hosts, err := s.Hosts()
	if at := indexOfHost(hosts, name); at >= 0 {
		return hosts[at], nil
	}
	return Host{Name: name}, cmp.Or(err, field.Cause(Host{Name: name}.Validate()))
}

// EditHost applies change to the saved host of that name, or to a new one. It cannot change the name.
func (s *Store) EditHost(name string, change func(*Host)) error {
	return s.editHosts(func(hosts []Host) ([]Host, error) {
		at := indexOfHost(hosts, name)
		if at < 0 {
			at = len(hosts)
			hosts = append(hosts, Host{Name: name})
		}
		h := hosts[at]
		change(&h)
		hosts[at].Destination = strings.TrimSpace(h.Destination)
		hosts[at].Prefix = strings.TrimSpace(h.Prefix)
		return hosts, hosts[at].Validate()
	})
}

// RemoveHost forgets a host. The entries of its applications stay, for a host that takes the name.
func (s *Store) RemoveHost(name string) error {
	return s.editHosts(func(hosts []Host) ([]Host, error) {
		at := indexOfHost(hosts, name)
		if at < 0 {
			return nil, notFound(fmt.Sprintf("host %q", name), `"tracedeck host list" shows the saved ones`, nil)
		}
		return slices.Delete(hosts, at, at+1), nil
	})
}

func (s *Store) editHosts(change func([]Host) ([]Host, error)) error {
	return tomlfile.Edit(s.dir, func() error {
		hosts, err := s.Hosts()
		if err == nil {
			hosts, err = change(hosts)
		}
		if err != nil {
			return err
		}
		return tomlfile.Write(s.hostsPath(), hostsFile{tomlfile.Version, hosts})
	})
}

// On returns the same store, but with the applications of a host in place of this machine's. "" is this machine.
func (s *Store) On(host string) *Store { return &Store{dir: s.dir, offer: s.offer, host: host} }
