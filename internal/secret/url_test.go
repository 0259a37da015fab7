package secret

import "testing"

func TestURLsLoseTheirCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:X@h/a":                    "https://h/a",
		"https://me@x:X/X@X@h/a b@c":          "https://h/a b@c",
		"https://X@h,https://X@i|https://j":   "https://h,https://i|https://j",
		"<u>https://h</u><mail>a@b</mail>":    "<u>https://h</u><mail>a@b</mail>",
		"registry=https://h:4873/npm/@scope/": "registry=https://h:4873/npm/@scope/",
		"git@h:a/b and no URL":                "git@h:a/b and no URL",
	} {
		if got := WithoutURLCredentials(text); got != want {
			t.Errorf("WithoutURLCredentials(%q) = %q, want %q", text, got, want)
		}
	}
}
