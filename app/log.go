package app

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"tracedeck/capture/trace"
)

const (
	maxLogEntries   = 5000
	maxLogFileBytes = 4 << 20
)

// LogFile returns the path of the log that every Tracedeck process of the user appends to.
func (a *App) LogFile() string { return filepath.Join(a.Paths.State, "tracedeck.log") }

// startLog sends the log to its file and to Logs. Setting TRACEDECK_LOG to a level also sends it to stderr.
func (a *App) startLog() {
	a.Logs = &LogBuffer{}
	a.logFile = &logFile{path: a.LogFile()}
	config := zap.NewDevelopmentEncoderConfig()
	cores := []zapcore.Core{
		zapcore.NewCore(zapcore.NewConsoleEncoder(config), zapcore.AddSync(redacting{a.logFile}), a.level),
		bufferCore{a.level, zapcore.NewConsoleEncoder(zapcore.EncoderConfig{
			MessageKey: "M", NameKey: "N", ConsoleSeparator: " ", EncodeDuration: zapcore.StringDurationEncoder,
		}), a.Logs},
	}
	if name := os.Getenv("TRACEDECK_LOG"); name != "" {
		level, _ := zapcore.ParseLevel(name) // info for any other word
		stderr := zapcore.Lock(zapcore.AddSync(redacting{os.Stderr}))
		cores = append(cores, zapcore.NewCore(zapcore.NewConsoleEncoder(config), stderr, level))
	}
	a.Log = zap.New(zapcore.NewTee(cores...))
}

func (a *App) setLogLevel(name string) {
	level, _ := zapcore.ParseLevel(name) // the settings have checked it
	a.level.SetLevel(level)
}

// redacting keeps secrets out of a log. Each write is a whole entry.
type redacting struct{ out io.Writer }

func (r redacting) Write(entry []byte) (int, error) {
	_, err := io.WriteString(r.out, trace.RedactText(string(entry)))
	return len(entry), err
}

// LogEntry is one message, with its fields as text.
type LogEntry struct {
	Time  time.Time
	Level zapcore.Level
	Text  string
}

// LogBuffer keeps the latest entries of the log for a log pane.
type LogBuffer struct {
	mu        sync.Mutex
	entries   []LogEntry
	listeners []*func()
}

// Entries returns the kept entries, oldest first.
func (b *LogBuffer) Entries() []LogEntry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.entries)
}

// Subscribe calls added after each new entry, on the goroutine that logged it, until cancel is called. added must
// be quick and must not log.
func (b *LogBuffer) Subscribe(added func()) (cancel func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(b.listeners, &added)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.listeners = slices.DeleteFunc(b.listeners, func(listener *func()) bool { return listener == &added })
	}
}

func (b *LogBuffer) add(entry LogEntry) {
	b.mu.Lock()
	b.entries = append(b.entries[max(0, len(b.entries)+1-maxLogEntries):], entry)
	listeners := slices.Clone(b.listeners)
	b.mu.Unlock()
	for _, listener := range listeners {
		(*listener)()
	}
}

// bufferCore is the zap core that fills a LogBuffer.
type bufferCore struct {
	zapcore.LevelEnabler
	encoder zapcore.Encoder
	buffer  *LogBuffer
}

func (c bufferCore) With(fields []zapcore.Field) zapcore.Core {
	c.encoder = c.encoder.Clone()
	for _, f := range fields {
		f.AddTo(c.encoder)
	}
	return c
}

func (c bufferCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c bufferCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	text, err := c.encoder.EncodeEntry(entry, fields)
	if err != nil {
		return err
	}
	defer text.Free()
	c.buffer.add(LogEntry{entry.Time, entry.Level, trace.RedactText(strings.TrimSpace(text.String()))})
	return nil
}

func (bufferCore) Sync() error { return nil }

// logFile opens its file at the first write, and sets a full one aside. It drops what it cannot write: a log must
// not put noise on the stderr that a captured program shares.
type logFile struct {
	path   string
	mu     sync.Mutex
	file   *os.File
	closed bool
}

func (l *logFile) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := os.Stat(l.path); err != nil || info.Size() > maxLogFileBytes {
		l.file.Close() // first, since Windows renames no open file
		_ = os.Rename(l.path, l.path+".old")
		l.file = nil
	}
	if l.file == nil && !l.closed && os.MkdirAll(filepath.Dir(l.path), 0o700) == nil {
		l.file, _ = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	_, _ = l.file.Write(line)
	return len(line), nil
}

func (l *logFile) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file.Close()
	l.file = nil
	l.closed = true
}
