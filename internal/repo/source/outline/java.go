package outline

type java struct{ reader *reader }

func (r java) prefix(i int) int { return r.reader.annotation(i) }

func (java) ends(_ scope, head phrase, next token) bool {
	return head[len(head)-1].text == "{" && head.index("=") < 0 && next.text != ";"
}

func (r java) declare(s statement) {
	var head phrase
	skipTo := 0
	for _, t := range s.head {
		if skipTo = max(skipTo, r.reader.annotation(t.index)); t.index >= skipTo {
			head = append(head, t)
		}
	}
	head = head.plain()
	front := head.before("( = { ;")
	keyword := front.index("class interface enum record")
	switch body := head.body(); {
	case head.at(0).text == "package":
		r.reader.file.Package = front[1:].String()
	case head.at(0).text == "import":
	case keyword >= 0 && front.at(keyword+1).isWord():
		name := front[keyword+1].text
		r.reader.add(s, "", name, Type, body)
		if body.text == "" {
			return
		}
		in := s.inner(name, Type, body.index+1, r.reader.closing(body))
		if front[keyword].text == "enum" { // its constants come before the first semicolon
			members := r.reader.inside(body)
			in.start = in.end
			if members.index(";") >= 0 {
				in.start = members[members.index(";")].index + 1
			}
		}
		r.reader.block(in)
	case head.at(len(front)).text == "(":
		r.reader.add(s, "", front.lastWord(), Func, body)
	case head.at(len(front)).text == "{":
		if name := front.lastWord(); name == BareName(s.owner) { // a record's compact constructor
			r.reader.add(s, "", name, Func, body)
		}
	case len(front) > 1:
		r.reader.add(s, "", front.before(",").lastWord(), Value, token{})
	}
}

func (java) imports() {}
