package patch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/base/blob"
)

func TestEditsOfRedactedText(t *testing.T) {
	const file = "a = 'one'\r\nlist = [\r\n  'two',\r\n  'three',\r\n]\r\n"
	redact := strings.NewReplacer("one", "[secret]", "two", "[secret]", "three", "[secret]").Replace
	update := func(body string) Patch {
		p, err := Parse("*** Begin Patch\n*** Update File: f\n@@\n" + body + "*** End Patch\n")
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	for _, tt := range []struct {
		name       string
		patch      Patch
		want, newG string // want is "" if the patch is refused
	}{
		{"as context", update(" a = '[secret]'\n+b = 1\n"), strings.Replace(file, "\r\n", "\r\nb = 1\r\n", 1), ""},
		{"only in the @@ line", update("@@ a = '[secret]'\n+b = 1\n"), strings.Replace(file, "\r\n", "\r\nb = 1\r\n", 1), ""},
		{"changed around its value", Replace("f", "a = '[secret]'", `key = "[secret]"`, false), strings.Replace(file, "a = 'one'", `key = "one"`, 1), ""},
		{"the whole file again", Replace("f", "", redact(file)+"c\n", false), file + "c\r\n", ""},
		{"moved to a new file", update("-a = '[secret]'\n*** Add File: g\n+  a = '[secret]'\n"), file[len("a = 'one'\r\n"):], "  a = 'one'\n"},
		{"one of two alike removed", update(" list = [\n-  '[secret]',\n"), "", ""},
		{"meant as an example elsewhere", update("-a = '[secret]'\n*** Add File: g\n+A=[secret]\n"), "", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "f"), []byte(file), 0o600); err != nil {
				t.Fatal(err)
			}
			target := in(dir)
			target.Redact = redact
			_, err := tt.patch.Apply(target)
			if refused := err != nil; refused != (tt.want == "") {
				t.Fatalf("the error is %v", err)
			}
			if err != nil {
				tt.want = file
			}
			f, _ := os.ReadFile(filepath.Join(dir, "f"))
			g, _ := os.ReadFile(filepath.Join(dir, "g"))
			if string(f) != tt.want || string(g) != tt.newG {
				t.Errorf("the files hold %q and %q, want %q and %q", f, g, tt.want, tt.newG)
			}
		})
	}
}

func TestAnAnchorMayQuoteABlobsPlaceholder(t *testing.T) {
	line := "icon = '" + strings.Repeat("iVBORw0KGgoAAAANSUhEUg9+", 200) + "'"
	shown := blob.Mask(line)
	if shown == line {
		t.Fatal("the line has no blob")
	}
	runHunkCases(t, []hunkCase{{"anchor", "x\n" + line + "\nx\n", "@@ " + shown + "\n-x\n+y", "x\n" + line + "\ny\n", ""}})
}
