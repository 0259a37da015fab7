package outline

import "strings"

// ruby goes by indentation, because whether a keyword needs an "end" depends on all that surrounds it.
type ruby struct{ reader *reader }

func (ruby) prefix(i int) int { return i }

func (ruby) imports() {}

func (ruby) ends(_ scope, head phrase, next token) bool {
	if len(head) == 1 && head[0].is("private protected public") { // some styles indent it less than the methods
		return next.first
	}
	if !next.first || next.indent > head[0].indent {
		return false
	}
	if last := head[len(head)-1]; last.text == "end" && last.indent <= head[0].indent {
		return true
	}
	isVisibility := head[0].is("class module") && next.is("private protected public")
	return !isVisibility && !next.is("end rescue ensure else elsif when in .")
}

func (r ruby) declare(s statement) {
	head := s.head.skip("private protected public private_class_method module_function")
	line := head
	for i, t := range head {
		if i > 0 && t.first {
			line = head[:i]
			break
		}
	}
	body := head.at(len(line))
	enter := func(name string) {
		if body.text != "" {
			r.reader.block(s.inner(name, Type, body.index, s.last+1))
		}
	}
	switch first := head.at(0); {
	case first.text == "def" && len(line) > 1:
		name := r.reader.file.text[line[1].start:line[len(line)-1].end]
		name = name[:strings.IndexAny(name+" ", " (;")]
		r.reader.add(s, "", name[strings.LastIndexByte(name, '.')+1:], Func, body)
	case first.is("class module") && line.at(1).text != "<":
		name := strings.ReplaceAll(line[1:].skip("::").before("< ;").String(), "::", ".")
		r.reader.add(s, "", name, Type, body)
		enter(name)
	case first.is("class begin if unless included class_methods"): // class << self, and blocks that only hold methods
		enter("")
	case first.isWord() && first.text[0] <= 'Z' && line.at(1).text == "=":
		r.reader.add(s, "", first.text, Value, token{})
	}
}
