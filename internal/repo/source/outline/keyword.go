package outline

import (
	"slices"
	"strings"
)

// A dialect says how a language with braces writes its declarations. Each list is of space-separated keywords.
type dialect struct {
	types, blocks, funcs, values string
	// semicolons is set if a line break does not end a statement.
	semicolons bool
	// typed is set if a member starts with its type, and has no keyword.
	typed bool
	// attribute is what precedes an attribute's square bracket, or "[" if nothing does.
	attribute string
}

var dialects = [...]dialect{
	CSharp: {types: "class struct interface enum record", blocks: "namespace", semicolons: true, typed: true, attribute: "["},
	Kotlin: {types: "class interface object typealias", funcs: "fun constructor", values: "val var"},
	PHP:    {types: "class interface trait enum", blocks: "namespace", funcs: "function", values: "const", semicolons: true, attribute: "#"},
	Swift: {
		types: "class struct enum protocol actor typealias", blocks: "extension",
		funcs: "func init deinit subscript", values: "let var",
	},
}

// keyworded reads the languages that have a dialect.
type keyworded struct {
	reader  *reader
	dialect dialect
}

func (keyworded) imports() {}

func (r keyworded) prefix(i int) int {
	switch first := r.reader.at(i); {
	case first.text == "@" && r.reader.at(i+2).text == ":": // Kotlin's @get:Name
		if arguments := r.reader.at(i + 4); arguments.text == "(" {
			return arguments.mate + 1
		}
		return i + 4
	case first.text != r.dialect.attribute:
		return r.reader.annotation(i)
	case first.text == "[":
		return first.mate + 1
	}
	return max(i, r.reader.at(i+1).mate+1)
}

func (r keyworded) ends(s scope, head phrase, next token) bool {
	if r.dialect.semicolons {
		return head[len(head)-1].text == "{" && head.index("= =>") < 0 && !next.is("; =")
	}
	if head.index("class") >= 0 && head.body().text == "" && r.reader.phrase(next.index, min(next.index+3, s.end)).index("constructor") >= 0 {
		return false // Kotlin's primary constructor, on a line of its own
	}
	mayStart := next.isWord() || next.text == "@"
	return next.first && next.indent <= head[0].indent && mayStart && !next.is("where else catch finally") && len(head) > 1
}

// fromKeyword drops the modifiers that precede a declaration's keyword, and returns nil if it has none.
func (r keyworded) fromKeyword(head phrase) phrase {
	d := r.dialect
	isKeyword := func(t token) bool {
		return t.isWord() && slices.ContainsFunc([]string{d.types, d.blocks, d.funcs, d.values}, t.is)
	}
	for i, t := range head {
		switch {
		case t.is("where import use using"), !t.isWord() && !t.is("@ ("):
			return nil
		case t.is("class fun record") && isKeyword(head.at(i+1)): // as in "class func" and "record struct"
		case isKeyword(t):
			return head[i:]
		}
	}
	return nil
}

func (r keyworded) declare(s statement) {
	d := r.dialect
	head := r.fromKeyword(s.head.plain())
	switch {
	case head == nil && d.typed && s.inType:
		r.member(s)
	case head == nil:
	case head[0].is(d.funcs):
		r.reader.add(s, "", head.before("( {").lastWord(), Func, head.before("=").body())
	case head[0].is(d.values):
		r.reader.add(s, "", head[1:].before(": = { by get").lastWord(), Value, token{})
	case head[0].is(d.types):
		name := head.at(1).text
		if !head.at(1).isWord() {
			name = "Companion" // the only type that needs no name
		}
		r.reader.add(s, "", name, Type, head.body())
		r.reader.enter(s, name, Type, head.body())
	case head.body().text != "":
		name := strings.ReplaceAll(head[1:].before(": { where").String(), `\`, ".")
		r.reader.add(s, "", name, Block, head.body())
		kind := Block
		if head[0].text == "extension" {
			kind = Type
		}
		r.reader.enter(s, name, kind, head.body())
	}
}

// member reads a method, property or field that starts with its type.
func (r keyworded) member(s statement) {
	head := s.head.plain()
	front := head.before("{ => = ; : where")
	switch last := front.at(len(front) - 1); {
	case head.index("operator") >= 0:
		r.reader.add(s, "", "operator", Func, head.before("=>").body())
	case last.text == "(":
		r.reader.add(s, "", front.lastWord(), Func, head.before("=>").body())
	case len(front) > 1 && front[1].text != ",":
		r.reader.add(s, "", front.before(",").lastWord(), Value, token{})
	}
}
