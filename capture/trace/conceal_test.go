package trace

import "testing"

func TestConceal(t *testing.T) {
	secrets := SecretsOf(
		[]string{"lab", "--pass", "ShadowPass", "--token=swordfish-1", "--size", "1024x1024"},
		[]string{"API_KEY=swordfish-12", "DB_PASSWORD=password", "NAME=plain-value"})
	for text, want := range map[string]string{
		"-DA=swordfish-1 -DB=swordfish-12,swordfish-1": "-DA=REDACTED -DB=REDACTED,REDACTED",
		"ShadowPass 1024x1024 password plain-value":    "ShadowPass 1024x1024 password plain-value",
		"swordfish-": "swordfish-",
	} {
		if got := secrets.Conceal(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
