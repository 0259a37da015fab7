package outline

import (
	"slices"
	"strings"
)

// clang reads C and C++.
type clang struct{ reader *reader }

// Words that take parentheses without being the function that is declared.
const notFunctions = "__attribute__ __attribute __declspec decltype noexcept throw alignas _Alignas requires sizeof " +
	"asm __asm __asm__ typeof __typeof __typeof__ static_assert _Static_assert explicit __nonnull _Pragma"

const builtinTypes = "void char short int long float double signed unsigned bool const"

// isMacro goes by convention: without the preprocessor nothing else tells.
func isMacro(t token) bool {
	return t.isWord() && len(t.text) > 2 && t.text == strings.ToUpper(t.text)
}

// prefix skips an access label, or a macro that has a line to itself.
func (r clang) prefix(i int) int {
	t, next := r.reader.tokens[i], r.reader.at(i+1)
	switch {
	case t.is("public private protected signals") && next.text == ":":
		return i + 2
	case t.is("public private protected") && r.reader.at(i+2).text == ":":
		return i + 3
	case !t.first || !isMacro(t):
		return i
	case next.text == "(":
		next = r.reader.at(next.mate + 1)
	}
	if next.first && (next.isWord() || next.text == "~") {
		return next.index
	}
	return i
}

func (r clang) ends(_ scope, head phrase, next token) bool {
	if head[len(head)-1].text != "{" || next.is(", { ; >") {
		return false
	}
	plain := head.plain()
	isLinkageBlock := plain.at(1).text == `"` && len(plain) == 3 // extern "C" {
	if plain.index("namespace") >= 0 || isLinkageBlock {
		return true
	}
	_, name := r.function(plain)
	return name != "" && r.typeKeyword(plain) < 0
}

// typeKeyword returns the index of the struct, class, union or enum that head defines, or -1.
func (r clang) typeKeyword(head phrase) int {
	front := head.before("{")
	keyword := front.index("struct class union enum")
	if keyword < 0 || len(front) == len(head) || front.index("=") >= 0 {
		return -1
	}
	for i := keyword; i < len(front.before(":")); i++ {
		if front[i].text == "(" && !front[i-1].is(notFunctions) && !isMacro(front[i-1]) {
			return -1
		}
	}
	if paren := front.index("("); paren >= 0 && paren < keyword && !front.at(paren-1).is(notFunctions) && !isMacro(front.at(paren-1)) {
		return -1
	}
	return keyword
}

func (r clang) declare(s statement) {
	start := s.head[0].index
	afterBlankLine := s.first < start && r.reader.tokens[start-1].line < r.reader.documented(start)-1
	if afterBlankLine || r.reader.at(start-1).text == ":" {
		s.first = start // what came before is no part of this declaration
	}
	head := s.head.plain().skip("template inline export __extension__")
	body := head.at(head.index("{"))
	switch keyword := r.typeKeyword(head); {
	case head.at(0).text == "namespace":
		name := strings.ReplaceAll(withoutMacros(head[1:].before("{")).String(), "::", ".")
		if body.text != "" {
			r.reader.add(s, "", name, Block, body)
			r.reader.enter(s, name, Block, body)
		}
	case head.at(1).text == `"` && head.at(2).text == "{":
		r.reader.enter(s, "", Block, body)
	case head.at(0).is("using concept"):
		if head.at(2).text == "=" {
			r.reader.add(s, "", head[1].text, Type, token{})
		}
	case keyword >= 0:
		r.composite(s, head, keyword)
	case head.index("typedef") >= 0:
		for _, one := range head.items() {
			r.reader.add(s, "", r.declarator(one), Type, token{})
		}
	default:
		isForward := len(head) <= 3 && head.at(0).is("struct class union enum")
		if owner, name := r.function(head); name != "" {
			r.reader.add(s, owner, name, Func, head.body())
		} else if len(head.before("= ; [")) > 1 && !head.at(0).is("friend "+notFunctions) && !isForward {
			r.reader.add(s, "", r.declarator(head), Value, token{})
		}
	}
}

// composite reads a struct, class, union or enum with a body, and the name after it.
func (r clang) composite(s statement, head phrase, keyword int) {
	open := head.index("{")
	title := withoutMacros(head[keyword:open].before(":").skip("struct class union enum").before("final"))
	name, after := title.lastWord(), r.declarator(head[open+1:])
	owner := strings.TrimSuffix(strings.ReplaceAll(title[:max(0, len(title)-1)].String(), "::", "."), ".")
	if title.index("::") < 0 {
		owner = ""
	}
	r.reader.add(s, owner, name, Type, head[open])
	kind := Value
	if head.index("typedef") >= 0 {
		kind = Type
	}
	for _, one := range head[open+1:].before("=").items() {
		if other := r.declarator(one); other != name {
			r.reader.add(s, "", other, kind, head[open])
		}
	}
	if head[keyword].text != "enum" {
		if name == "" {
			name = after
		}
		r.reader.enter(s, join(owner, name), Type, head[open])
		return
	}
	// Enumerators are used without their type's name, and mean little without each other.
	for _, item := range r.reader.inside(head[open]).items() {
		if item.at(0).isWord() {
			r.reader.add(s, "", item[0].text, Value, token{})
		}
	}
}

// withoutCalls drops attributes and macros that take arguments.
func withoutCalls(p phrase) phrase {
	var kept phrase
	for i, t := range p {
		if !t.is("( [") && p.at(i+1).text != "(" {
			kept = append(kept, t)
		}
	}
	return kept
}

// withoutMacros also drops the other macros, unless one is all that is left.
func withoutMacros(p phrase) phrase {
	kept := withoutCalls(p)
	if plain := slices.DeleteFunc(slices.Clone(kept), isMacro); plain.lastWord() != "" {
		return plain
	}
	return kept
}

// declarator returns the name in a declaration of a variable or typedef.
func (r clang) declarator(head phrase) string {
	head = head.before("= , ; [ : {")
	for i, t := range head {
		if t.text != "(" || head.at(i-1).is(notFunctions) {
			continue
		}
		if in := r.reader.inside(t); head.at(i+1).text == "(" || in.at(0).text == "*" {
			return in.before("( [").lastWord()
		}
		if !isMacro(head.at(i - 1)) {
			return head[:i].lastWord()
		}
	}
	return withoutCalls(head).lastWord()
}

// function returns the name of the function that head declares, if it does.
func (r clang) function(head phrase) (owner, name string) {
	hasBody := head.index("{") >= 0
	head = head.before("{")
	at := head.index("operator")
	if at >= 0 && head[:at].index("=") < 0 {
		name = "operator" + head[at+1:].before("(").String()
		if name == "operator" {
			name += "()"
		}
		name = strings.Replace(name, "[", "[]", 1)
	} else {
		if at = r.functionName(head.before("= :"), hasBody); at < 0 {
			return "", ""
		}
		name = head[at].text
		if head.at(at-1).text == "~" {
			name, at = "~"+name, at-1
		}
	}
	for ; head.at(at-1).text == "::" && head.at(at-2).isWord(); at -= 2 {
		owner = join(head[at-2].text, owner)
	}
	return owner, name
}

// functionName returns the index of the word that the parameters follow, or -1.
// A word in capitals is more often a macro that annotates a function or a variable.
func (r clang) functionName(head phrase, hasBody bool) int {
	macro := -1
	for i, t := range head {
		word := head.at(i - 1)
		if t.text != "(" || !word.isWord() || word.is(notFunctions) || word.is(builtinTypes) {
			continue
		}
		first, after := r.reader.at(t.index+1), head.at(i+1)
		precedesName := i <= 1 && after.isWord() && !after.is("const noexcept throw override final") && !isMacro(after)
		standsAsName := hasBody || i == 2 || head.at(i-2).is(builtinTypes+" * & ~")
		switch {
		case first.text == "*" || after.text == "(":
			return -1 // a pointer to a function
		case word.text == strings.ToUpper(word.text) && first.text == "(" && head.at(i-2).isWord():
			return i - 2 // name OF((parameters))
		case !isMacro(word) && !precedesName:
			return i - 1
		case macro < 0 && standsAsName:
			macro = i - 1
		}
	}
	return macro
}

func (clang) imports() {}
