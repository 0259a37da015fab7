package outline

import "strings"

type rust struct{ reader *reader }

func (r rust) prefix(i int) int {
	open := i + 1
	if r.reader.at(open).text == "!" {
		open++
	}
	if r.reader.at(i).text == "#" && r.reader.at(open).text == "[" {
		return r.reader.at(open).mate + 1
	}
	return i
}

// item drops the qualifiers before an item's keyword.
func (rust) item(head phrase) phrase {
	head = head.skip(`pub ( default async unsafe safe auto extern "`)
	if rest := head.skip(`const async unsafe extern "`); rest.at(0).is("fn trait impl") {
		return rest
	}
	return head
}

func (r rust) ends(_ scope, head phrase, next token) bool {
	return head[len(head)-1].text == "{" && !next.is("> , ;") && !r.item(head).at(0).is("const static type use let")
}

func (r rust) declare(s statement) {
	head := r.item(s.head)
	name, body := head[min(1, len(head)):].skip("mut ref r #").at(0), head.body()
	if head.at(1).text == "r" && head.at(2).text != "#" {
		name = head[1]
	}
	switch first := head.at(0); {
	case first.text == "impl":
		subject := head[1:].plain().before("where {")
		subject = subject[subject.index("for")+1:]
		owner := subject.before("+").lastWord()
		r.reader.add(s, "", strings.TrimSpace("impl "+owner), Block, body)
		r.reader.enter(s, owner, Type, body)
	case first.text == "macro_rules":
		r.reader.add(s, "", head.at(2).text, Func, head.at(3))
	case first.text == "{", head.index("!") > 0 && head.at(head.index("!")+1).text == "{" && !first.is("fn const static"):
		r.reader.enter(s, "", Block, body) // extern blocks, and macros that wrap items
	case !name.isWord():
	case first.text == "fn":
		r.reader.add(s, "", name.text, Func, body)
	case first.is("struct enum union type"):
		r.reader.add(s, "", name.text, Type, body)
	case first.text == "trait":
		r.reader.add(s, "", name.text, Type, body)
		r.reader.enter(s, name.text, Type, body)
	case first.text == "mod":
		r.reader.add(s, "", name.text, Block, body)
		r.reader.enter(s, name.text, Block, body)
	case first.is("const static") && name.text != "_":
		r.reader.add(s, "", name.text, Value, token{})
	}
}

func (r rust) imports() {
	for i, t := range r.reader.tokens {
		isExternCrate := t.text == "crate" && r.reader.at(i-1).text == "extern"
		isImport := t.text == "use" || isExternCrate
		if isImport && r.reader.ctx.Err() == nil {
			end := i + 1
			for end < min(len(r.reader.tokens), i+maxHead) && r.reader.tokens[end].text != ";" {
				end = r.reader.tokens[end].mate + 1
			}
			r.tree("", r.reader.phrase(i+1, end), 0)
		}
	}
}

// tree reads a::{b as c, d::*} below module. Each import's Module is its whole path.
func (r rust) tree(module string, p phrase, depth int) {
	path := strings.Trim(module+"::"+p.before("{ * as").String(), ":")
	switch last := p.at(len(p) - 1); {
	case last.text == "{" && depth < maxNesting:
		for _, item := range r.reader.inside(last).items() {
			r.tree(path, item, depth+1)
		}
	case last.text == "*":
		r.reader.file.Imports = append(r.reader.file.Imports, Import{Module: path, Name: All})
	case last.isWord():
		imp := Import{Module: strings.TrimSuffix(path, "::self"), As: last.text}
		if imp.As == "self" {
			imp.As = BareName(imp.Module)
		}
		r.reader.file.Imports = append(r.reader.file.Imports, imp)
	}
}
