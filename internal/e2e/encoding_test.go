package e2e

import (
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestADeclaredEncodingIsReadSearchedEditedAndReviewed(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ file, declaration, old, oldBytes, added, addedBytes string }{
		{".gitattributes", "*.txt working-tree-encoding=SHIFT-JIS\n", "表示", "\x95\x5c\x8e\xa6", "能", "\x94\x5c"},
		{".gitattributes", "*.txt encoding=cp932\n", "≒髙", "\x87\x90\xee\xe0", "ソ", "\x83\x5c"},
		{".editorconfig", "[*.txt]\ncharset = latin1\n", "café", "caf\xe9", "ü", "\xfc"},
	} {
		files := greeter()
		files[tt.file] = tt.declaration
		files["greeting.txt"] = tt.oldBytes + "\ngoodbye\n"
		cast := greeting()
		cast.Implementer = fakellm.Script(
			use("search", map[string]string{"pattern": tt.old}), replace("greeting.txt", "goodbye", "😀"),
			together(replace("greeting.txt", "goodbye", "hello"), replace("greeting.txt", tt.old, tt.old+tt.added)), done,
		)
		w := newWorld(t, files, cast)
		lacks(t, "the output", w.run().exits(0).stdout, "not UTF-8")
		contains(t, "the pack", w.requests(implementer)[0].Seen, tt.old)
		contains(t, "the search", w.told(implementer, 1), "greeting.txt", tt.old)
		contains(t, "the refusal", w.told(implementer, 2), "cannot hold 😀 (U+1F600)")
		contains(t, "the review", w.told(orchestrator, 1), "+"+tt.old+tt.added)
		w.holds("greeting.txt", tt.oldBytes+tt.addedBytes+"\nhello\n")
	}
}

func TestASearchTellsOfAFileThatItCannotDecode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{"run.bat": "\x93\xfa\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(use("search", map[string]string{"pattern": "日"}), fakellm.Say("I cannot tell.")),
	})
	contains(t, "the warning", w.bungyo("run", "find it").exits(0).stderr, "`run.bat encoding=Shift_JIS`")
	contains(t, "the search", w.told(orchestrator, 1), "No matches.", "run.bat is not UTF-8")
}

func TestTextThatACommandDamagesIsFlagged(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ attribute, written, flag string }{
		{"text", `\357\277\275\357\277\275`, "gains U+FFFD"},
		{"encoding=Shift_JIS", `\357\277\275\357\277\275`, "gains U+FFFD"},
		{"encoding=Shift_JIS", `\223\372あ`, "gains bytes that are not Shift_JIS"},
		{"working-tree-encoding=SHIFT-JIS", `\223\372\207\100`, "git will refuse to add it"},
	} {
		files := testrepo.Files{
			".gitattributes": "*.txt " + tt.attribute + "\n", "greeting.txt": "\x93\xfa\ngoodbye\n", "check.sh": "grep -aqx hello greeting.txt\n",
		}
		w := newWorld(t, files, fakellm.Cast{
			Orchestrator: fakellm.Script(implement(greetBrief()), discard("d1"), fakellm.Say("No.")),
			Implementer:  fakellm.Script(shell(`printf '`+tt.written+`\nhello\n' >greeting.txt`), done),
		})
		w.run().exits(1)
		contains(t, "the review", w.told(orchestrator, 1), tt.flag)
	}
}
