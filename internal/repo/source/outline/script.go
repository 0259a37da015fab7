package outline

import (
	"strings"

	"bungyo/internal/base/ascii"
)

// script reads JavaScript and TypeScript.
type script struct{ reader *reader }

func (r script) prefix(i int) int { return r.reader.annotation(i) }

// ends inserts the semicolons that a file leaves out.
func (r script) ends(s scope, head phrase, next token) bool {
	last := head[len(head)-1]
	if s.object {
		return last.text == ","
	}
	if s.inType && last.text == "," && head.plain().index("<") < 0 {
		return true
	}
	afterBlock := last.text == "{" && next.text != `"`
	startsWithMark := next.first && next.is(`* [ ( "`) && (s.inType || afterBlock)
	starts := next.isWord() || next.is("@ #") || startsWithMark
	isOperator := next.is("extends implements instanceof as satisfies in from") && !s.inType
	if !starts || isOperator {
		return false
	}
	if last.text == "{" {
		return !next.is("extends as satisfies") || r.reader.at(next.index+1).is("( <")
	}
	if last.text == "const" && head.at(len(head)-2).text == "as" {
		return next.first
	}
	isIncrement := last.is("+ -") && head.at(len(head)-2).text == last.text
	if last.text == "!" || isIncrement { // x!, x++
		return next.first
	}
	endsValue := last.isWord() || last.is(`" ( [ > }`) || ascii.IsDigit(last.text[0])
	return next.first && endsValue && !last.is("export default extends implements const let var new typeof keyof await")
}

func (r script) declare(s statement) {
	if s.inType {
		r.member(s)
		return
	}
	head := s.head.skip("export declare default abstract async")
	isDefault := s.head.at(1).text == "default"
	name := ""
	if named := head[min(1, len(head)):].skip("* enum").at(0); named.isWord() && !named.is("extends implements") {
		name = named.text
	} else if isDefault {
		name = "default"
	}
	body := head.at(len(head) - 1)
	if body.text == ";" {
		body = head.at(len(head) - 2)
	}
	if body.text != "{" {
		body = token{}
	}
	switch first := head.at(0); {
	case first.text == "function":
		r.reader.add(s, "", name, Func, body)
	case first.is("class interface"):
		r.reader.add(s, "", name, Type, body)
		r.reader.enter(s, name, Type, body)
	case first.text == "enum", first.text == "const" && head.at(1).text == "enum":
		r.reader.add(s, "", name, Type, body)
	case first.text == "type" && head.at(2).is("= <"):
		r.reader.add(s, "", name, Type, head.plain().at(head.plain().index("=")))
	case first.is("namespace module global") && body.text != "" && head.index("=") < 0:
		name = strings.Trim(r.reader.file.text[head[min(1, len(head)-2)].start:head[len(head.before("{"))-1].end], `"'`)
		r.reader.add(s, "", name, Block, body)
		r.reader.enter(s, name, Block, body)
	case first.is("const let var"):
		for _, one := range head[1:].plain().items() {
			if one.at(0).isWord() && (len(one) == 1 || one[1].is("= : ; !")) {
				r.value(s, "", one[0].text, one[len(one.before("=")):].skip("="))
			}
		}
	case isDefault && first.isWord() && len(head.before(";")) == 1: // only a name
	case isDefault:
		r.value(s, "", "default", head)
	default:
		r.assignment(s, head)
	}
}

// assignment reads exports.f = …, Type.prototype.f = … and object.f = function ….
func (r script) assignment(s statement, head phrase) {
	target := head.before("=")
	if len(target) < 3 || len(target) == len(head) || target[1].text != "." || target.index("( [") >= 0 || !target[len(target)-1].isWord() {
		return
	}
	value := head[len(target)+1:]
	owner := strings.TrimSuffix(target[:len(target)-2].String(), ".prototype")
	switch name := target.lastWord(); {
	case owner == "module" && name == "exports":
		if isName := value.at(0).isWord() && len(value.before(";")) == 1; !isName {
			r.value(s, "", "default", value)
		}
	case owner == "exports" || owner == "module.exports":
		r.value(s, "", name, value)
	case value.index("function class =>") >= 0:
		r.value(s, owner, name, value)
	}
}

// value declares a name by what it is set to.
func (r script) value(s statement, owner, name string, value phrase) {
	switch arrow := value.index("=>"); {
	case value.at(0).text == "require":
	case value.at(0).text == "class":
		r.reader.add(s, owner, name, Type, value.body())
		r.reader.enter(s, join(owner, name), Type, value.body())
	case arrow >= 0:
		r.reader.add(s, owner, name, Func, value.at(arrow+1))
	case value.index("function") >= 0:
		r.reader.add(s, owner, name, Func, value.body())
	default:
		r.reader.add(s, owner, name, Value, token{})
		if object := value.at(0); object.text == "{" && !s.inType {
			in := s.inner(join(owner, name), Type, object.index+1, r.reader.closing(object))
			in.object = true
			r.reader.block(in)
		}
	}
}

func (r script) member(s statement) {
	head := s.head
	for head.at(0).is("public private protected static readonly abstract override declare async accessor get set") &&
		(head.at(1).isWord() || head.at(1).is(`* # [ "`)) {
		head = head[1:]
	}
	head = head.skip("*")
	name := ""
	if head.at(0).text == "#" {
		name, head = "#", head[1:]
	}
	if !head.at(0).isWord() {
		return
	}
	name += head[0].text
	switch rest := head[1:].skip("? !").plain(); {
	case rest.at(0).text == "(":
		body := rest.before("; ,").at(len(rest.before("; ,")) - 1)
		if body.text != "{" {
			body = token{}
		}
		r.reader.add(s, "", name, Func, body)
	case s.object && rest.at(0).text == ":":
		if rest.index("function =>") >= 0 {
			r.value(s, "", name, rest[1:])
		}
	case rest.index("=") >= 0:
		r.value(s, "", name, rest[rest.index("=")+1:])
	case !s.object && rest.at(0).text != "{":
		r.reader.add(s, "", name, Value, token{})
	}
}

func (r script) imports() {
	for i, t := range r.reader.tokens {
		switch {
		case t.is("require import") && r.reader.at(i+1).text == "(" && r.reader.at(i+2).text == `"`:
			var bound phrase
			if r.reader.at(i-1).text == "=" {
				bound = r.bindingBefore(i - 1)
			}
			member := ""
			if r.reader.at(i+4).text == "." {
				member = r.reader.at(i + 5).text
			}
			r.bind(r.literal(i+2), bound, member)
		case t.is("import export") && r.reader.at(i-1).text != ".":
			r.clause(i)
		}
	}
}

// bindingBefore returns the name or pattern that ends before token i.
func (r script) bindingBefore(i int) phrase {
	for at := i - 1; at >= max(0, i-maxHead); at-- {
		if r.reader.tokens[at].mate == i-1 && r.reader.tokens[at].text != "}" {
			return phrase{r.reader.tokens[at]}
		}
	}
	return nil
}

// clause reads import … from "module", and export … from "module".
func (r script) clause(i int) {
	var bound phrase
	at := i + 1
	if r.reader.at(at).text == "type" && !r.reader.at(at+1).is("from ,") {
		at++
	}
	if r.reader.tokens[i].text == "export" && !r.reader.at(at).is("{ *") {
		return
	}
	inClause := func(t token) bool { return t.text != "from" && (t.isWord() || t.is("{ * ,")) }
	for ; len(bound) < 8 && inClause(r.reader.at(at)); at = r.reader.at(at).mate + 1 {
		bound = append(bound, r.reader.at(at))
		if r.reader.at(at).text == "{" {
			at = r.reader.at(at).mate + 1
			break
		}
	}
	switch {
	case r.reader.at(at).text == "from" && r.reader.at(at+1).text == `"`:
		r.bind(r.literal(at+1), bound, "default")
	case r.reader.at(at).text == `"` && bound == nil:
		r.bind(r.literal(at), nil, "")
	}
}

// bind records the names that bound takes from module. A bare name stands for bare.
func (r script) bind(module string, bound phrase, bare string) {
	add := func(name, as string) { r.reader.file.Imports = append(r.reader.file.Imports, Import{module, name, as}) }
	if len(bound) == 0 {
		add("", "")
	}
	for _, part := range bound.items() {
		switch first := part.at(0); {
		case first.text == "{":
			for _, item := range r.reader.inside(first).items() {
				if item.at(0).text == "type" && len(item)%2 == 0 {
					item = item[1:]
				}
				add(item.at(0).text, item.before("=").lastWord())
			}
		case first.text == "*" && len(part) == 1:
			add(All, "")
		case first.text == "*":
			add("", part.lastWord())
		default:
			add(bare, first.text)
		}
	}
}

func (r script) literal(i int) string {
	return strings.Trim(r.reader.file.text[r.reader.tokens[i].start:r.reader.tokens[i].end], "\"'`")
}
