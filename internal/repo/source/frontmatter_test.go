package source

import (
	"strings"
	"testing"
)

func TestGlobsAsPeopleWriteThem(t *testing.T) {
	for _, value := range []string{
		" *.{ts,tsx}, src/**", ` "*.{ts,tsx},src/**"`, ` ["*.{ts,tsx}", "src/**"]`, " [*.{ts,tsx}, src/**]",
		"\n  - '*.{ts,tsx}' # web\n  - src/**", "\r- *.{ts,tsx}\r- src/**", ` "*.{ts,tsx}", "src/**"`,
	} {
		front, body := splitFrontmatter("---\nglobs:" + value + "\nother: x\n---\nbody\n---\n")
		if got := strings.Join(front.globs("globs"), " "); got != "*.{ts,tsx} src/**" || body != "body\n---" {
			t.Errorf("globs:%s gives %q and the body %q", value, got, body)
		}
	}
}
