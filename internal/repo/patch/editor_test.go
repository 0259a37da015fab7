package patch

import (
	"strings"
	"testing"
)

type hunkCase struct{ name, before, hunks, want, refusal string }

func runHunkCases(t *testing.T, cases []hunkCase) {
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			expectEdit(t, tt.before, tt.want, tt.refusal, func(dir string) ([]string, error) {
				return applyText(dir, enclose("*** Update File: f\n"+tt.hunks))
			})
		})
	}
}

func TestHunksFindTheirPlace(t *testing.T) {
	const (
		twoFuncs   = "func a() {\n\treturn 1\n}\nfunc b() {\n\treturn 1\n}\n"
		secondOne  = "func a() {\n\treturn 1\n}\nfunc b() {\n\treturn 2\n}\n"
		firstOne   = "func a() {\n\treturn 2\n}\nfunc b() {\n\treturn 1\n}\n"
		twoClasses = "class A:\n  def run():\n    x\n    y\nclass B:\n  def run():\n    x\n    y\n"
	)
	runHunkCases(t, []hunkCase{
		{"no @@ before the first", "a\nb\n", "-a\n+A", "A\nb\n", ""},
		{"an exact match takes the first hit", "x\nx\n", "@@\n-x\n+y", "y\nx\n", ""},
		{"each searches on from the last", "x\nm\nx\nx\n", "@@\n-m\n+M\n@@\n-x\n+y", "x\nM\ny\nx\n", ""},
		{"context alone moves the search on", "x\nm\nx\n", "@@\n m\n@@\n-x\n+y", "x\nm\ny\n", ""},
		{"an exact match beats an earlier loose one", " x\nx\n", "@@\n-x\n+y", " x\ny\n", ""},
		{"shared context", "a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C", "A\nb\nC\n", ""},
		{"context over another hunk's change", "a\nb\nc\n", "@@\n-a\n+A\n b\n c\n@@\n a\n b\n-c\n+C", "A\nb\nC\n", ""},
		{"out of order", "a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A", "A\nb\nC\n", ""},
		{"out of order and repeated", "a\na\nc\n", "@@\n-c\n+C\n@@\n-a\n+A", "", "lines 1, 2"},
		{"exact behind and loose ahead", "a\nc\n a\n", "@@\n-c\n+C\n@@\n-a\n+A", "", "lines 1, 3"},
		{"the same line twice", "a\nb\n", "@@\n-a\n+A\n@@\n-a\n+B", "", "an earlier hunk already changes"},

		{"anchor", twoFuncs, "@@ func b() {\n-\treturn 1\n+\treturn 2", secondOne, ""},
		{"start of a line as anchor", twoFuncs, "@@ func b\n-\treturn 1\n+\treturn 2", secondOne, ""},
		{"anchor is not part of a longer name", "def ab():\n x\ndef a():\n x\n", "@@ def a\n- x\n+ y", "def ab():\n x\ndef a():\n y\n", ""},
		{"nor of a Japanese one", "def 合計額():\n x\ndef 合計():\n x\n", "@@ def 合計\n- x\n+ y", "def 合計額():\n x\ndef 合計():\n y\n", ""},
		{"nor of an accented one", "def cafés():\n x\ndef café():\n x\n", "@@ def café\n- x\n+ y", "def cafés():\n x\ndef café():\n y\n", ""},
		{"anchor repeated as context", twoFuncs, "@@ func b() {\n func b() {\n-\treturn 1\n+\treturn 2", secondOne, ""},
		{"context that starts above the anchor", twoFuncs, "@@ func b() {\n }\n func b() {\n-\treturn 1\n+\treturn 2", secondOne, ""},
		{"anchor settles a loose match", twoFuncs, "@@ func a() {\n-    return 1\n+    return 2", firstOne, ""},
		{
			"anchors out of order",
			twoFuncs + "end\n\treturn 1\n",
			"@@\n-end\n+END\n@@ func a() {\n-\treturn 1\n+\treturn 2",
			firstOne + "END\n\treturn 1\n",
			"",
		},
		{
			"stacked anchors",
			twoClasses,
			"@@ class B:\n@@   def run():\n-    x\n+    z",
			"class A:\n  def run():\n    x\n    y\nclass B:\n  def run():\n    z\n    y\n",
			"",
		},
		{
			"the same stacked anchors twice",
			twoClasses,
			"@@ class A:\n@@ def run():\n-    x\n+    X\n@@ class A:\n@@ def run():\n-    y\n+    Y",
			"class A:\n  def run():\n    X\n    Y\nclass B:\n  def run():\n    x\n    y\n",
			"",
		},
		{"missing anchor, one match", "a\nb\n", "@@ nowhere\n-b\n+B", "a\nB\n", ""},
		{"missing anchor, two matches", twoFuncs, "@@ func c() {\n-\treturn 1\n+\treturn 2", "", "lines 2, 5"},
		{"lines only above the anchor", "a\nb\nc\n", "@@ c\n-a\n+A", "", "above its @@ line"},

		{"end of file", "x\ny\nx\n", "@@\n-x\n+z\n*** End of File", "x\ny\nz\n", ""},
		{"end of file after an empty line", "x\n\nx\n", "@@\n-x\n+z\n\n*** End of File", "x\n\nz\n", ""},
		{"no context appends", "a\n\nb\n", "@@\n+c\n", "a\n\nb\nc\n", ""},
		{"no context inserts after the anchor", "a\nb\n", "@@ a\n+c", "a\nc\nb\n", ""},
		{"no context and a missing anchor", "a\nb\n", "@@ z\n+c", "", "@@ line is not there"},
		{"into an empty file", "", "@@\n+a", "a\n", ""},
		{"every line removed", "a\n", "@@\n-a", "", ""},
		{"empty line as context", "a\n\nb\n", "@@\n a\n\n-b\n+B", "a\n\nB\n", ""},
		{"the last newline as context", "a\nb\n", "@@\n-b\n+B\n ", "a\nB\n", ""},
		{"empty line between hunks", "a\nb\nc\n", "\n@@\n-a\n+A\n\n@@\n-c\n+C\n", "A\nb\nC\n", ""},
		{"markers as content", "*** End Patch\n@@\n", "@@\n *** End Patch\n-@@\n+*** Begin Patch", "*** End Patch\n*** Begin Patch\n", ""},

		{"line numbers", "a\nb\n", "@@ -40,2 +40,2 @@ a\n-b\n+B", "a\nB\n", ""},
		{"line numbers and two matches", "x\nx\n", "@@ -9 +9 @@\n-x\n+y", "", "lines 1, 2"},
		{"numbered insertion", "a\nb\n", "@@ -1,0 +2 @@\n+c", "", "@@ line is not there"},
		{"a removed SQL comment", "-- a\nb\n", "@@\n--- a\n+++ c", "++ c\nb\n", ""},
	})
}

func TestUntouchedBytesSurvive(t *testing.T) {
	runHunkCases(t, []hunkCase{
		{"BOM and CRLF", bom + "a\r\nb\r\nc\r\n", "@@\n-a\n-b\n+A\n+B\n+n\n c", bom + "A\r\nB\r\nn\r\nc\r\n", ""},
		{"insertion before the first line", bom + "a\r\n", "@@\n+n\n a", bom + "n\r\na\r\n", ""},
		{"BOM quoted", bom + "a\n", "@@\n-" + bom + "a\n+" + bom + "b", bom + "b\n", ""},
		{"mixed endings", "a\r\nb\nc\r\nd\n", "@@\n a\n-b\n+B\n c\n+n", "a\r\nB\nc\r\nn\r\nd\n", ""},
		{"curly quotes, trailing spaces and no final newline", "one\n“two”\nthree  ", "@@\n-one\n+1\n \"two\"\n three", "1\n“two”\nthree  ", ""},
		{"append to an unterminated file", "a\r\nb", "@@\n b\n+c", "a\r\nb\r\nc", ""},
		{"a line removed and added again", "a  \nb\n", "@@\n-a\n-b\n+a\n+B", "a  \nB\n", ""},

		{"ASCII into Shift_JIS", "// " + shiftJIS + "\r\nx\r\n", "@@\n-x\n+y", "// " + shiftJIS + "\r\ny\r\n", ""},
		{"Japanese into Shift_JIS", "// " + shiftJIS + "\nx\n", "@@\n x\n+// 表示", "", "not UTF-8"},
		{"Japanese into EUC-JP", "// \xc9\xbd\xbc\xa8\xa4\xb9\xa4\xeb\nx\n", "@@\n x\n+// 表示", "", ".gitattributes"},
		{"accent into Latin-1", "caf\xe9\nx\n", "@@\n x\n+é", "", "not UTF-8"},
		{"ISO-2022-JP", "\x1b$BI=<(\x1b(B\nx\n", "@@\n x\n+// 表示", "", "ISO-2022-JP"},
		{"UTF-16", "\xff\xfex\x00\n\x00", "@@\n x\n+y", "\xff\xfex\x00\n\x00y\x00\n\x00", ""},
		{"binary", "x\n\x00", "@@\n-x\n+y", "", "binary"},
	})
}

func TestLooseMatchesTakeTheFilesIndentation(t *testing.T) {
	runHunkCases(t, []hunkCase{
		{"look-alikes at two depths", twoDepths, "@@\n     a()\n-    b()\n+    c()", "", "lines 2, 5"},
		{"spaces for tabs", "if a {\n\tb\n}\n", "@@\n if a {\n     b\n+    c\n+} else {", "if a {\n\tb\n\tc\n} else {\n}\n", ""},
		{"two spaces for four", "if a:\n    b\n", "@@\n if a:\n   b\n+if c:\n+  d", "if a:\n    b\nif c:\n    d\n", ""},
		{"a deeper line", "{\n\ta\n}\n", "@@\n     a\n+    if b {\n+        c\n+    }", "{\n\ta\n\tif b {\n\t\tc\n\t}\n}\n", ""},
		{"tabs for spaces", "if a:\n  b\n", "@@\n \tb\n+\tif c:\n+\t\td\n+e", "if a:\n  b\n  if c:\n    d\ne\n", ""},
		{"alignment stays spaces", "{\n\ta\n}\n", "@@\n     a\n+    /*\n+     * b\n+     */", "{\n\ta\n\t/*\n\t * b\n\t */\n}\n", ""},
		{"additions already in tabs", "{\n\ta\n}\n", "@@\n     a\n+\tif b {\n+\t\tc\n+\t}", "{\n\ta\n\tif b {\n\t\tc\n\t}\n}\n", ""},
		{"context without its space", "if a:\n    b\n", "@@\nif a:\n    b\n+    if c:\n+        d", "if a:\n    b\n    if c:\n        d\n", ""},
		{"one line misquoted", "  a\n    b\n", "@@\n   a\n   b\n+  c\n+      d", "  a\n    b\n  c\n      d\n", ""},
		{"a shift or a scale", "if a:\n    b\n", "@@\n   b\n+  if c:\n+    d", "", "Lines 2-2 of 2 really are:\n    b"},
		{"one depth for two", "if a:\n    b\n", "@@\n if a:\n b\n+c", "", "other indentation"},
		{"blank lines stay blank", "{\n\ta\n}\n", "@@\n a\n+\n+b", "{\n\ta\n\n\tb\n}\n", ""},
		{"an exact match is never re-indented", "{\n\ta\n}\n", "@@\n \ta\n+    b", "{\n\ta\n    b\n}\n", ""},
		{"alignment inside a line", "a   = 1\nbcd = 2\n", "@@\n a = 1\n-bcd = 2\n+bcd = 3", "a   = 1\nbcd = 3\n", ""},
	})
}

func TestAMismatchShowsTheRealLines(t *testing.T) {
	const source = "package p\n\nfunc a() {\n\tstart()\n\tlimit := 100\n\tstop()\n}\n"
	for _, tt := range []struct {
		name, hunks string
		want        []string
	}{
		{"one line misquoted", "@@\n-package p\n+package q\n@@\n \tstart()\n-\tlimit := 10\n+\tlimit := 20\n \tstop()",
			[]string{"src/a.go: hunk 2 of 2", "`limit := 10` for line 5", "\n\tstart()\n\tlimit := 100\n\tstop()\n"}},
		{"the only line misquoted", "@@\n-\tlimit = 100\n+\tlimit = 1", []string{"for line 5", "\n\tlimit := 100\n"}},
		{"a line left out", "@@\n func a() {\n \tstart()\n-\tstop()", []string{"`stop()` for line 5"}},
		{"past the end", "@@\n \tstop()\n }\n-more", []string{"`more` for line 8", "of 7 really are"}},
		{"applied before", "@@\n \tstart()\n-\tlimit := 5\n+\tlimit := 100", []string{"there already"}},
		{"nothing like it", "@@\n-zzz\n+y", []string{"nothing in its 7 lines resembles `zzz`"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := files{"src/a.go": source}.write(t, t.TempDir())
			_, err := applyText(dir, enclose("*** Update File: src/a.go\n"+tt.hunks))
			expectError(t, err, tt.want...)
		})
	}
}

func TestALongHunkAmongVeryManyLikeLinesMustBeExact(t *testing.T) {
	const quoted = 200
	zeros := strings.Repeat("\t0,\n", 2*maxComparisons/quoted)
	runHunkCases(t, []hunkCase{
		{"exact", zeros, "@@\n+x\n" + strings.Repeat(" \t0,\n", quoted), "x\n" + zeros, ""},
		{"loose", zeros, "@@\n+x\n" + strings.Repeat(" 0,\n", quoted), "", "really are:\n\t0,"},
	})
}
