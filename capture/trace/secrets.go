package trace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Redacted stands in a command or an environment for a value that may be a secret.
//
// An argument is redacted where its name or its shape says that it is a secret. A variable is redacted unless its
// value is plainly harmless. The meta table is cleaned as it is written and again as it is read, so that no reader of
// any capture sees a secret.
const Redacted = "REDACTED"

// userName is what precedes a password. A drive, a folder or a number is none: "python -u" takes a script, and
// "docker -u" a user and a group.
const userName = `[\pL_][^\s:/]+:`

var (
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
	// The names are in lower case. "max_tokens" and "key_size" are no secrets, and neither is "password_file".
	secretName = regexp.MustCompile(`(token|apikey|accesskey|privatekey|authorization|credentials?|cookie|` +
		`(^|[^a-z])(key|pass|pwd|pw|auth|creds|pat|sig|signature|dsn|bearer|jwt|webhook))[\d_]*$|secret|passw(or)?d|passphrase`)
	placeName = regexp.MustCompile(`(file|path|dir)$`)
	// "--pass 2" and "--use-auth true" give nothing away.
	trivialValue = regexp.MustCompile(`(?i)^(\d{0,3}|true|false|yes|no|on|off|none)$`)

	namedWord = regexp.MustCompile(`(?s)^([-/]*[\w.+-]+)([=:]\s*)(.*)$`)
	// A name, and then a value in quotes or up to a delimiter, as in a script, a URL, a header or JSON.
	nameInText  = regexp.MustCompile(`[\w.-]+\\?["']?\s*[=:]\s*|(?:^|[\s"'])--?[\w.-]+[ \t]+`)
	valueInText = regexp.MustCompile(`^(?:(\\?")(?:[^"\\]|\\[^"])*|(')[^']*|` +
		`(?:(?i:bearer|basic|token) +)?(?:\\ |,*[^\s"'&;,}])*)`)
	wordInText = regexp.MustCompile(`[^\s"'=]+`)
	// A password or a token in a URL, and curl's USER:PASSWORD.
	login           = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+(@)|(://)[^\s/:@]{20,}(@)|((?:^|\s)(?:-u|--user)[ =]` + userName + `)\S+`)
	userAndPassword = regexp.MustCompile(`(?s)^(` + userName + `).+`)
	knownToken      = regexp.MustCompile(`\b(?:hf_[A-Za-z0-9]{20,}|(?:sk|pk|rk)[-_][\w-]{20,}|gh[opsur]_\w{20,}|github_pat_\w{20,}|` +
		`(?:glpat|nvapi|xox[a-z])-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)|` +
		`(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*)`)
	longWord           = regexp.MustCompile(`^[A-Za-z0-9+]{24,}={0,2}$`)
	digitsAmongLetters = regexp.MustCompile(`\d[A-Za-z].*\d[A-Za-z]`)

	// The variables of drivers, runtimes and the system, which explain a run's speed.
	tuningName = regexp.MustCompile(`^(CUDA|CUBLAS|CUDNN|NCCL|RCCL|NVIDIA|__NV|__GL|HIP|HSA|ROCR?|ROCM|AMD|GPU|MIOPEN|` +
		`RADV|ACO|MESA|LIBGL|GALLIUM|DRI|LP|VK|DXVK|OCL|OPENCL|PYOPENCL|POCL|RUSTICL|OCLGRIND|SYCL|ONEAPI|ZE|` +
		`OMP|KMP|GOMP|MKL|OPENBLAS|OMPI|MPICH|UCX|` +
		`PYTORCH|TORCH|TRITON|XLA|JAX|TF|LD|LC|MALLOC|ASAN|TRACEDECK)_|^(LANG|DISPLAY|TZ|TERM)$|PATH$`)
	// A short list of numbers, a size, a short word, or a path.
	plainValue = regexp.MustCompile(`^(-?\d{1,7}([,.:x-]\d{1,7})*([eE]-?\d+|[A-Za-z]{1,3})?|[a-z]{0,8}|[A-Z][a-z]{0,7}|[A-Z]{0,8}|` +
		`(~|\.{0,2}|[A-Za-z]:)[/\\][\pL\d _.:;/\\~()-]*)$`)
)

func isSecret(name, value string) bool {
	name = strings.ToLower(camelHump.ReplaceAllString(name, "${1}_$2"))
	return secretName.MatchString(name) && !placeName.MatchString(name) && !trivialValue.MatchString(value)
}

// looksRandom is false for a hash in hexadecimal, which is far more often a commit than a secret.
func looksRandom(word string) bool {
	bothCases := word != strings.ToLower(word) && word != strings.ToUpper(word)
	return bothCases && longWord.MatchString(word) && digitsAmongLetters.MatchString(word)
}

// RedactText replaces the secrets in free text, such as a line of a log or a shell script.
func RedactText(text string) string {
	text = knownToken.ReplaceAllString(text, Redacted)
	text = wordInText.ReplaceAllStringFunc(text, func(word string) string {
		if looksRandom(word) {
			return Redacted
		}
		return word
	})
	text = login.ReplaceAllString(text, "${1}${3}${5}"+Redacted+"${2}${4}")
	var clean strings.Builder
	for {
		at := nameInText.FindStringIndex(text)
		if at == nil {
			return clean.String() + text
		}
		name := strings.Trim(text[at[0]:at[1]], " \t\r\n\\\"'=:")
		clean.WriteString(text[:at[1]])
		text = text[at[1]:]
		if !isSecret(name, Redacted) || strings.HasPrefix(text, "--") {
			continue
		}
		value := valueInText.FindStringSubmatch(text)
		if quote := value[1] + value[2]; isSecret(name, value[0][len(quote):]) {
			clean.WriteString(quote + Redacted)
			text = text[len(value[0]):]
		}
	}
}

func redactArgument(previous, word string) string {
	isFlag := strings.HasPrefix(previous, "-") && !strings.ContainsAny(previous, "= ")
	named := namedWord.FindStringSubmatch(word)
	switch {
	case isFlag && isSecret(previous, word) && !strings.HasPrefix(word, "--"):
		return Redacted
	case looksRandom(word):
		return Redacted
	case (previous == "-u" || previous == "--user") && userAndPassword.MatchString(word):
		return userAndPassword.ReplaceAllString(word, "${1}"+Redacted)
	case named == nil:
	case isSecret(named[1], named[3]), looksRandom(named[3]):
		return named[1] + named[2] + Redacted
	}
	return RedactText(word)
}

// secretValues returns the values of the variables whose names say that they are secrets.
func secretValues(env []string) (values []string) {
	const shortest = 8 // a shorter value could be part of any word
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if isSecret(name, value) && len(value) >= shortest && name != "PWD" {
			values = append(values, value)
		}
	}
	return values
}

// RedactCommand quotes a command for MetaCommand, without its secrets. Those include the values of the secret
// variables in env, wherever a shell has put them.
func RedactCommand(command, env []string) string {
	secrets := secretValues(env)
	// The longest go first, or one that begins with another would keep its end.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, Redacted)
	}
	values := strings.NewReplacer(pairs...)
	clean := slices.Clone(command)
	for i := 1; i < len(command); i++ {
		clean[i] = redactArgument(command[i-1], values.Replace(command[i]))
	}
	return shellquote.Join(clean...)
}

// RedactEnvironment quotes NAME=VALUE entries for MetaEnvironment, with only the values that are plainly harmless.
func RedactEnvironment(env []string) string {
	clean := slices.Clone(env)
	for i, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if isSecret(name, value) || RedactText(value) != value || !tuningName.MatchString(name) && !plainValue.MatchString(value) {
			clean[i] = name + "=" + Redacted
		}
	}
	return shellquote.Join(clean...)
}

// RedactMeta returns a value of the meta table without its secrets.
func RedactMeta(key, value string) string {
	if key != MetaCommand && key != MetaEnvironment {
		return value
	}
	words, err := shellquote.Split(value)
	switch {
	case key == MetaEnvironment && err != nil:
		return RedactEnvironment(strings.Fields(value))
	case key == MetaEnvironment:
		return RedactEnvironment(words)
	case err == nil && shellquote.Join(words...) == value:
		return RedactCommand(words, nil)
	}
	return RedactText(value) // another tool's command line, quoted in its own way
}
