package patch

import (
	"strings"
	"testing"
)

func TestWrappingIsIgnored(t *testing.T) {
	const body = "*** Update File: f\n@@\n a\n-b\n+B\n*** Add File: g\n+g"
	clean := enclose(body)
	for name, text := range map[string]string{
		"clean":            clean,
		"no final newline": strings.TrimSpace(clean),
		"code fence":       "Here it is:\n```diff\n" + clean + "```\nDone.",
		"here-document":    "apply_patch <<'EOF'\n" + clean + "EOF\n",
		"shell argument":   `apply_patch "` + strings.TrimSpace(clean) + `"`,
		"CRLF and BOM":     bom + strings.ReplaceAll(clean, "\n", "\r\n"),
		"an envelope each": strings.Replace(clean, "*** Add", "*** End Patch\n*** Begin Patch\n*** Add", 1),
		"ended twice":      clean + "*** End Patch\n",
		"gaps":             strings.ReplaceAll(clean, "\n***", "\n\n***"),
	} {
		t.Run(name, func(t *testing.T) {
			dir := files{"f": "a\nb\n"}.write(t, t.TempDir())
			_, err := applyText(dir, text)
			must(t, err)
			expectFiles(t, dir, files{"f": "a\nB\n", "g": "g\n"})
		})
	}
}

func TestABadPatchIsExplained(t *testing.T) {
	for _, tt := range []struct{ name, text, want string }{
		{"empty", "", "names no file"},
		{"git diff", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n", "*** Update File: path"},
		{"cut off", "*** Begin Patch\n*** Add File: f\n+half", "cut off"},
		{"hunk without a file", enclose("@@\n-a"), "line 2 of the patch"},
		{"unknown marker", enclose("*** Delete File: g\n*** Change File: f"), "unknown marker"},
		{"a file after the end", enclose("*** Delete File: g") + "*** Delete File: f\n", "cut off"},
		{"no path", enclose("*** Add File:"), "path is missing"},
		{"new line without a plus", enclose("*** Add File: f\n+a\nb"), "must start with +"},
		{"content after a deletion", enclose("*** Delete File: f\n+a"), "use Add File"},
		{"only context", enclose("*** Update File: f\n@@\n a"), "no line that starts with + or -"},
		{"move of a new file", enclose("*** Add File: f\n*** Move to: g"), "right after an Update File"},
		{"too large", strings.Repeat("x", maxPatchSize+1), "over 4 MB"},
		{"too many hunks", enclose("*** Update File: f" + strings.Repeat("\n@@\n+a", maxParts)), "at most 2000"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := Parse(tt.text)
			expectError(t, err, tt.want)
		})
	}
}

func TestMarkersMayHaveSpaceAroundThemUnlessTheyAreContext(t *testing.T) {
	for patch, want := range map[string]int{
		" *** Begin Patch \n  *** Update File: a \n@@\n-x\n+y\n *** End Patch \n\n":          1,
		"*** Begin Patch\n*** Add File: a\n+x\n *** Add File: b\n+z\n*** End Patch\n":        2,
		"*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** End of File \n*** End Patch\n": 1,
		"*** Begin Patch\n*** Update File: a\n@@\n *** Add File: b\n-x\n+y\n*** End Patch\n": 1,
	} {
		if p, err := Parse(patch); err != nil || len(p.sections) != want {
			t.Errorf("Parse(%q) gave %d sections and %v, want %d", patch, len(p.sections), err, want)
		}
	}
}
