package trace_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"pgregory.net/rapid"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// expectRedacted takes words as a shell would, with each secret between « and ».
func expectRedacted(t *testing.T, key string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		var words, want []string
		marked, err := shellquote.Split(line)
		must(t, err)
		for _, word := range marked {
			words = append(words, strings.NewReplacer("«", "", "»", "").Replace(word))
			if before, rest, ok := strings.Cut(word, "«"); ok {
				_, after, _ := strings.Cut(rest, "»")
				word = before + trace.Redacted + after
			}
			want = append(want, word)
		}
		got := trace.RedactMeta(key, shellquote.Join(words...))
		if got != shellquote.Join(want...) || trace.RedactMeta(key, got) != got {
			t.Errorf("%s\n became %s\n and then %s", line, got, trace.RedactMeta(key, got))
		}
	}
}

func TestSecretArguments(t *testing.T) {
	expectRedacted(t, trace.MetaCommand,
		`p --api-key=«sk-1» --hf_token «abcd» --password '«two words»' --authToken=«abcd» /password:«abcd» --size 4`,
		`p wandb.api_key=«abcd» '--client-secret=«a b»' --token --verbose`,
		`env AWS_SECRET_ACCESS_KEY=«a/b+c» python train.py`,
		`p postgres://me:«p@ss»@db/x 'https://h/x?a=1&sig=«abcd»&b=2' -u me:«abcd»`,
		`p -H 'Authorization: «Bearer abcd»' '{"lr": 1, "api_key": "«a b»"}'`,
		`sh -c 'python t.py --token «abcd» --steps 3' sh`,
		`sh -c 'cd lab; HF_TOKEN="«a b»" python t.py'`,
		`p «hf_`+strings.Repeat("aB", 17)+`» --id=«`+strings.Repeat("q7Wx9Zk", 5)+`»`,
		`sh -c 'python t.py «`+strings.Repeat("q7Wx9Zk", 5)+`» --steps 3'`,
		`sh -c 'p --password «ab,cd» --steps 3' '{"use_auth":true,"n":1}'`,
		`curl -u 'me@lab.org:«a b»'`, `sh -c 'curl --user me:«abcd» https://h'`,
		`python -u 'C:\lab\train.py'`, `sh -c 'python -u runs/12:30/train.py'`, `docker run -u 1000:1000 lab`,
		`p --max-tokens 4096 --tokenizer gpt2 --key-size 2048 --num_key_value_heads=8 --pass 2 --use-auth true --author me`,
		`p --password-file /run/pw --kernel _Z6matmulPfS_S_i https://h/x ssh://git@h/x 0123456789abcdef0123456789abcdef01234567`,
	)
	env := []string{"HF_TOKEN=letmein-please", "PWD=/home/me/lab", "HOME=/home/me", "PASSWORD=letmein-please-now"}
	if got := trace.RedactCommand([]string{"p", "letmein-please-now", "/home/me/lab/x"}, env); got != "p REDACTED /home/me/lab/x" {
		t.Error(got)
	}
	if got := trace.RedactMeta(trace.MetaCommand, `C:\lab\p.exe "a b" --token abcd`); got != `C:\lab\p.exe "a b" --token REDACTED` {
		t.Error(got)
	}
}

func TestOnlyHarmlessVariablesAreKept(t *testing.T) {
	expectRedacted(t, trace.MetaEnvironment,
		`HF_TOKEN=«abcd» DB=«hunter2x9» NCCL_SECRET=«abcd» PIN_CODE=«12345678» URL=«https://me:pw@h» 'NOTE=«a b»' KEY=«/abc/def»`,
		`CUDA_VISIBLE_DEVICES=0,1 PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True HSA_OVERRIDE_GFX_VERSION=10.3.0 A= MODE=fast`,
		`NCCL_LICENCE=«`+strings.Repeat("q7Wx9Zk", 5)+`»`,
		`N=4096 LR=1e-4 CAP=2GB DATA=/data/set-1 'OUT=C:\my lab' LD_LIBRARY_PATH=a:b TOKENIZERS_PARALLELISM=false`,
	)
}

func TestRedactingTwiceChangesNothingMore(t *testing.T) {
	word := rapid.StringMatching(`(--|-)?(token|key|size|a://b)?[ =:"']?[a-c@ "\\]{0,6}`)
	rapid.Check(t, func(t *rapid.T) {
		once := trace.RedactCommand(rapid.SliceOf(word).Draw(t, "command"), nil)
		if twice := trace.RedactMeta(trace.MetaCommand, once); twice != once {
			t.Fatalf("%s became %s", once, twice)
		}
	})
}

func TestSecretsAreNeitherStoredNorRead(t *testing.T) {
	stored, err := os.ReadFile(tracetest.Build(t, func(w *trace.Writer) { w.SetMeta(trace.MetaCommand, "p --token swordfish") }).Path())
	if err != nil || bytes.Contains(stored, []byte("swordfish")) {
		t.Errorf("the secret is in the file (%v)", err)
	}
	old := tracetest.Open(t, altered(t, "REPLACE INTO meta VALUES ('command', 'p --token swordfish'), ('environment', 'KEY=swordfish N=1')"))
	tracetest.Expect(t, old, "SELECT value FROM meta WHERE key IN ('command', 'environment', 'workflow') ORDER BY key",
		"p --token REDACTED\nKEY=REDACTED N=1\nNULL")
	if got := old.Meta(trace.MetaCommand); got != "p --token REDACTED" {
		t.Error(got)
	}
}
