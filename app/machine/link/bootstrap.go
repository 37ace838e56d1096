package link

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracedeck/internal/units"
)

// ServerVariable holds the path of tracedeck while the host's prefix runs.
const ServerVariable = "TRACEDECK_SERVER"

// system is a machine that runs programs, or the least that a program needs.
type system struct {
	kernel, processor string // as uname spells them
	glibc             [2]int // zero for none
}

// facts are what the host says of itself.
type facts struct {
	system
	installed string // the version of the tracedeck on its PATH
}

// ask has the host's shell run a line, and returns what that prints after the mark.
func (l *Link) ask(step, line string) (string, error) {
	_, _ = fmt.Fprintln(l.stdin, line) // if ssh has ended, so does the reading
	return l.hear(step)
}

func (l *Link) hear(step string) (string, error) {
	answer, err := l.next()
	if err != nil {
		return "", l.failure(step)
	}
	return string(answer), nil
}

func (l *Link) bootstrap() error {
	answer, err := l.ask("", `p=$(PATH="$PATH:$HOME/.local/bin"; command -v tracedeck); `+
		`echo "`+mark+`$(uname -s)|$(uname -m)|$(getconf GNU_LIBC_VERSION 2>/dev/null)|$("$p" --version 2>/dev/null </dev/null)"`)
	if err != nil {
		return err
	}
	l.stderr.restart(nil)
	// Builds between releases can differ under one name.
	ours := l.options.Version
	host := parseFacts(answer)
	if host.installed != ours || ours == "development" || strings.HasSuffix(ours, "-dirty") {
		if err := l.provide(host); err != nil {
			return err
		}
	}
	step := "start tracedeck"
	if l.host.Prefix != "" {
		step += fmt.Sprintf(" after %q", l.host.Prefix)
		l.options.Progress("Running "+l.host.Prefix, -1)
	}
	l.stderr.restart(func(line string) { l.options.Progress(line, -1) }) // such as srun's wait for a node
	version, err := l.ask(step, serveLine(l.host.Prefix))
	l.stderr.restart(nil)
	if err == nil && version != l.options.Version {
		return fmt.Errorf("%s runs tracedeck %s, and this is %s: both ends need the same version",
			l.host.Name, version, l.options.Version)
	}
	return err
}

func parseFacts(answer string) (f facts) {
	parts := append(strings.Split(answer, "|"), "", "", "")
	f.kernel, f.processor = parts[0], parts[1]
	_, _ = fmt.Sscanf(parts[2], "glibc %d.%d", &f.glibc[0], &f.glibc[1]) // another C library has no such version
	f.installed = strings.TrimPrefix(parts[3], "tracedeck version ")
	return f
}

// setsUp matches a prefix whose last command prepares the shell, where srun or env would run what follows them.
var setsUp = regexp.MustCompile(`(^|[;&|])\s*(module|ml|source|\.|export|cd|ulimit|` +
	`(conda|mamba|micromamba) activate|spack (load|env))\s[^;&|]*$`)

// serveLine runs a prefix in a login shell, where functions such as "module" are defined. The C shells allow -l only alone.
func serveLine(prefix string) string {
	if prefix == "" {
		return `exec "$p" serve`
	}
	if setsUp.MatchString(prefix) {
		prefix += " &&"
	}
	return `export ` + ServerVariable + `="$p"; case $SHELL in *csh) l=;; *) l=-l;; esac; exec "${SHELL:-sh}" $l -c ` +
		shellquote.Join(prefix+` "$`+ServerVariable+`" serve`)
}

// provide sees to it that the host's cache has this very binary, and leaves its path in the shell's variable p.
func (l *Link) provide(host facts) error {
	lacks := fmt.Sprintf("%s has no tracedeck", l.host.Name)
	if host.installed != "" {
		lacks = fmt.Sprintf("%s has tracedeck %s, not %s", l.host.Name, host.installed, l.options.Version)
	}
	content, err := l.binaryFor(host.system)
	if err != nil {
		return fmt.Errorf("%s, and this one cannot be copied there: %w. Install version %s on it", lacks, err, l.options.Version)
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(content))
	cached, err := l.ask("look in the cache", `c=${XDG_CACHE_HOME:-$HOME/.cache}/tracedeck/bin; p=$c/`+sum[:12]+`/tracedeck; `+
		`echo "`+mark+`$([ -x "$p" ] && { touch -c "$p" 2>/dev/null; echo yes; })"`)
	if err != nil || cached == "yes" {
		return err
	}
	// Any failure must end the shell, or it would take the rest of the binary for commands.
	const step = "copy tracedeck into the cache"
	_, err = l.ask(step, fmt.Sprintf(`mkdir -p "${p%%/*}" && echo %[1]s && head -c %[2]d >"$p.$$" && `+
		`[ "$(sha256sum <"$p.$$")" = "%[3]s  -" ] && chmod 755 "$p.$$" && mv -f "$p.$$" "$p" || { rm -f "$p.$$"; exit 1; }; `+
		`find "$c" -type f -mtime +30 -delete; find "$c" -type d -empty -mtime +30 -delete; echo %[1]s`, mark, len(content), sum))
	if err != nil {
		return err
	}
	task := fmt.Sprintf("Copying tracedeck to %s (%s)", l.host.Name, units.Bytes(int64(len(content))))
	sent := 0
	for piece := range slices.Chunk(content, 256<<10) {
		l.options.Progress(task, float64(sent)/float64(len(content)))
		if _, err := l.stdin.Write(piece); err != nil {
			break // the host says why
		}
		sent += len(piece)
	}
	_, err = l.hear(step)
	return err
}

func (l *Link) binaryFor(host system) ([]byte, error) {
	path, err := l.options.Binary()
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	needs, err := requirements(content)
	if err != nil {
		return nil, fmt.Errorf("%s is no Linux program", path)
	}
	return content, needs.metBy(host)
}

func requirements(binary []byte) (system, error) {
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return system{}, err
	}
	processors := map[elf.Machine]string{elf.EM_X86_64: "x86_64", elf.EM_AARCH64: "aarch64"}
	needs := system{kernel: "Linux", processor: cmp.Or(processors[file.Machine], file.Machine.String())}
	symbols, _ := file.ImportedSymbols() // a static program has none
	for _, symbol := range symbols {
		var version [2]int
		_, err := fmt.Sscanf(symbol.Version, "GLIBC_%d.%d", &version[0], &version[1])
		if err == nil && slices.Compare(version[:], needs.glibc[:]) > 0 {
			needs.glibc = version
		}
	}
	return needs, nil
}

func (needs system) metBy(host system) error {
	switch {
	case host.kernel != needs.kernel || host.processor != needs.processor:
		return fmt.Errorf("it is built for %s on %s, and the host is %s on %s",
			needs.kernel, needs.processor, host.kernel, host.processor)
	case slices.Compare(host.glibc[:], needs.glibc[:]) >= 0:
		return nil
	case host.glibc == [2]int{}:
		return errors.New("it needs glibc, and the host has another C library")
	}
	return fmt.Errorf(`it needs glibc %d.%d, `+
		`and the host has %d.%d (the packages of "make dist" run on older ones than a plain build)`,
		needs.glibc[0], needs.glibc[1], host.glibc[0], host.glibc[1])
}
