package patch

import (
	"strings"
	"testing"
)

func TestReplace(t *testing.T) {
	for _, tt := range []struct {
		name, before, old, updated string
		all                        bool
		want, refusal              string
	}{
		{"part of a line", "x := 1 // n\n", "1", "2", false, "x := 2 // n\n", ""},
		{"twice", "x\ny\nx\n", "x", "z", false, "", "lines 1, 3"},
		{"overlapping itself", "}\n}\n}\n", "}\n}", "}", false, "", "lines 1, 2"},
		{"all", "x\r\ny\nx\r\n", "x", "z", true, "z\r\ny\nz\r\n", ""},
		{"BOM and CRLF", bom + "a\r\nb\r\nc\r\n", "a\nb", "A\nB\nn", false, bom + "A\r\nB\r\nn\r\nc\r\n", ""},
		{"sent with CRLF", "a\r\nb\r\n", "a\r\nb", "A\r\nB", false, "A\r\nB\r\n", ""},
		{"stray carriage returns elsewhere", "a\r\r\nb\n", "b", "B", false, "a\r\r\nB\n", ""},
		{"later bytes", "one\n“two”\nthree  ", "one", "1", false, "1\n“two”\nthree  ", ""},
		{"a newline that the file lacks", "a\nb", "b\n", "B\n", false, "a\nB", ""},
		{"removal", "a\nb\nc\n", "b\n", "", false, "a\nc\n", ""},
		{"look-alikes at two depths", twoDepths, "    a()\n    b()", "    c()", false, "", "lines 2, 5"},
		{"spaces for tabs", twoDepths, "if x {\n        a()", "if y {\n        c()\n        a()", false,
			"func f() {\n\ta()\n\tb()\n\tif y {\n\t\tc()\n\t\ta()\n\t\tb()\n\t}\n}\n", ""},
		{"restated lines keep their bytes", "“a”  \nb\n", "\"a\"\nb", "\"a\"\nB", false, "“a”  \nB\n", ""},
		{"not there", "limit := 100\n", "limit = 100", "x", false, "", "really are:\nlimit := 100"},
		{"no difference", "a\n", "a", "a", false, "", "changes nothing"},
		{"half of a Shift_JIS character", shiftJIS + "\n", `\`, "/", true, "", "half of a character"},
		{"Japanese into Shift_JIS", shiftJIS + "\nx\n", "x", "表示", false, "", "Shift_JIS"},
		{"growth past the limit", strings.Repeat("a", 5000), "a", strings.Repeat("b", 5000), true, "", "over 16 MB"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			expectEdit(t, tt.before, tt.want, tt.refusal, func(dir string) ([]string, error) {
				return Replace("f", tt.old, tt.updated, tt.all).Apply(in(dir))
			})
		})
	}
}

func TestARewriteKeepsTheFilesConventions(t *testing.T) {
	for _, tt := range []struct{ name, before, content, want, refusal string }{
		{"BOM and CRLF", bom + "a\r\nb\r\n", "a\nB\nc\n", bom + "a\r\nB\r\nc\r\n", ""},
		{"sent with CRLF and a BOM", bom + "a\r\n", bom + "b\r\n", bom + "b\r\n", ""},
		{"LF", "a\n", "b\r\n", "b\n", ""},
		{"mixed endings", "a\nb\r\n\nc\n\r\nd\r\ne\n", "A\nb\n\nc\n\nd\nE\n", "A\nb\r\n\nc\n\r\nd\r\nE\n", ""},
		{"no final newline", "a\nb", "A\nb\n", "A\nb", ""},
		{"Shift_JIS", shiftJIS + "\n", "表示する\nx\n", "", "Shift_JIS"},
		{"UTF-16", "\xff\xfex\x00", "y\n", "\xff\xfey\x00", ""},
	} {
		added := "*** Add File: f\n+" + strings.ReplaceAll(strings.TrimSuffix(tt.content, "\n"), "\n", "\n+")
		for way, edit := range map[string]func(string) ([]string, error){
			"add":            func(dir string) ([]string, error) { return applyText(dir, enclose(added)) },
			"delete and add": func(dir string) ([]string, error) { return applyText(dir, enclose("*** Delete File: f\n"+added)) },
			"replace":        func(dir string) ([]string, error) { return Replace("f", "", tt.content, false).Apply(in(dir)) },
		} {
			t.Run(tt.name+"/"+way, func(t *testing.T) { expectEdit(t, tt.before, tt.want, tt.refusal, edit) })
		}
	}
}
