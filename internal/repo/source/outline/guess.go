package outline

import (
	"bytes"

	"bungyo/internal/base/ascii"
)

// Declares guesses from one line whether it declares name: 0 if it cannot, 1 if it may, 2 if it likely does.
func Declares(language Language, line []byte, name string) int {
	at := wordIndex(line, name)
	if at < 0 || at > 300 {
		return 0
	}
	before := bytes.TrimSpace(line[:at])
	inComment := bytes.HasPrefix(before, []byte("//")) || bytes.HasPrefix(before, []byte("* "))
	isAssignedValue := bytes.ContainsAny(before, `=`) && language != Java
	if inComment || isAssignedValue {
		return 0
	}
	last := before[bytes.LastIndexAny(before, " \t#")+1:]
	switch string(last) {
	case "func", "type", "const", "var", "let", "def", "class", "function", "function*", "interface", "enum", "struct",
		"union", "trait", "fn", "static", "mod", "namespace", "record", "define", "using", "macro_rules!",
		"fun", "val", "object", "module", "protocol", "extension", "typealias":
		return 2
	case "return", "new", "import", "await", "throw", "raise", "if", "in", "for", "extends", "implements":
		return 0
	}
	switch {
	case language == Go && bytes.HasPrefix(line, []byte("func (")) && bytes.HasSuffix(before, []byte(")")):
		return 2
	case language == Go || language == Python || language == Rust:
		startsItem := len(before) == 0 || bytes.HasSuffix(before, []byte(","))
		if !startsItem || bytes.ContainsAny(before, "(") {
			return 0
		}
	case bytes.HasSuffix(before, []byte(".")) && !bytes.Contains(before, []byte("exports.")) && !bytes.Contains(before, []byte("prototype.")) &&
		language != Ruby && language != Kotlin:
		return 0
	}
	return 1
}

func wordIndex(line []byte, name string) int {
	for from := 0; name != ""; {
		i := bytes.Index(line[from:], []byte(name))
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(name)
		startsWord := start == 0 || !ascii.InIdentifier(line[start-1])
		endsWord := end == len(line) || !ascii.InIdentifier(line[end])
		if startsWord && endsWord {
			return start
		}
		from = end
	}
	return -1
}
