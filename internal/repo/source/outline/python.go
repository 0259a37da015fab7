package outline

type python struct{ reader *reader }

func (r python) prefix(i int) int {
	if r.reader.tokens[i].text != "@" {
		return i
	}
	return r.lineEnd(i)
}

// lineEnd returns the index after the logical line that holds token i.
func (r python) lineEnd(i int) int {
	for i = r.reader.tokens[i].mate + 1; i < len(r.reader.tokens) && !r.startsLine(i); {
		i = r.reader.tokens[i].mate + 1
	}
	return i
}

func (r python) startsLine(i int) bool { return r.reader.at(i).first && r.reader.at(i-1).text != `\` }

func (r python) ends(_ scope, head phrase, next token) bool {
	return r.startsLine(next.index) && next.indent <= head[0].indent
}

func (r python) declare(s statement) {
	head := s.head.skip("async")
	colon := head.at(head.index(":"))
	switch first := head.at(0); {
	case first.is("def class") && head.at(1).isWord():
		name, kind := head[1].text, Func
		if first.text == "class" {
			kind = Type
		}
		r.reader.add(s, "", name, kind, colon)
		if kind == Type && colon.text != "" {
			r.reader.block(s.inner(name, Type, colon.index+1, s.last+1))
		}
	case first.is("if elif else try except finally with"):
		if colon.text != "" {
			in := s.inner("", Block, r.lineEnd(colon.index), s.last+1)
			in.inType = s.inType
			r.reader.block(in)
		}
	case first.text == "type" && head.at(1).isWord():
		r.reader.add(s, "", head[1].text, Type, token{})
	case first.isWord() && head.at(1).is("= :") && head.at(2).text != "=":
		r.reader.add(s, "", first.text, Value, token{})
	}
}

func (r python) imports() {
	for i, t := range r.reader.tokens {
		if !t.first || !t.is("import from") {
			continue
		}
		line := r.reader.phrase(i+1, r.lineEnd(i)).before(";")
		module := ""
		if t.text == "from" {
			at := line.index("import")
			if at < 0 {
				continue
			}
			module, line = line[:at].String(), line[at+1:]
			if line.at(0).text == "(" {
				line = r.reader.inside(line[0])
			}
		}
		for _, item := range line.items() {
			item = item.skip(`\`)
			name := item.before("as").String()
			imp := Import{Module: module, Name: name, As: name}
			if item.index("as") > 0 {
				imp.As = item.lastWord()
			}
			if module == "" {
				imp.Module = name
				imp.Name = ""
			}
			r.reader.file.Imports = append(r.reader.file.Imports, imp)
		}
	}
}
