package outline

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/base/text"
)

// Parse returns the outline of source, whose lines end in LF. The name gives its language.
func Parse(ctx context.Context, name, source string) *File {
	f := &File{Language: LanguageOf(name), text: source, code: func() string { return "" }}
	switch f.Language {
	case None:
		return f
	case Go:
		f.code = sync.OnceValue(func() string { return goCode(source) })
		parseGo(f)
		return f
	}
	b := lex(ctx, f.Language, source)
	code := b.code
	f.Cut = b.cut
	f.code = func() string { return code }
	ctx, cancel := context.WithTimeout(ctx, maxStepTime)
	defer cancel()
	r := &reader{ctx: ctx, file: f, comments: b.comments, tokens: tokenize(code)}
	if f.Language == C {
		r.directives()
	}
	pair(r.tokens)
	r.grammar().imports()
	r.block(scope{end: len(r.tokens)})
	slices.SortStableFunc(f.Decls, func(a, b Decl) int { return a.From - b.From })
	return f
}

// A reader finds the declarations in the tokens of a file.
type reader struct {
	ctx      context.Context
	file     *File
	tokens   []token
	comments map[int]bool
}

// A scope is the tokens from start up to end: a file, or the body of a type or namespace.
type scope struct {
	start, end int
	owner      string
	depth      int // of declarations
	nesting    int // of any blocks
	inType     bool
	object     bool // its members are separated by commas
}

// A statement is the tokens from first to last.
type statement struct {
	scope
	first, last int
	head        phrase // without leading decorators and attributes
}

func (r *reader) at(i int) token { return phrase(r.tokens).at(i) }

// phrase returns the tokens from start up to end.
func (r *reader) phrase(start, end int) phrase {
	var p phrase
	for i := start; i < end; i = r.tokens[i].mate + 1 {
		p = append(p, r.tokens[i])
	}
	return p
}

func (r *reader) inside(open token) phrase { return r.phrase(open.index+1, open.mate) }

// A grammar is what tells the languages apart.
type grammar interface {
	// prefix returns the index after the decorator or attribute at i, or i.
	prefix(i int) int
	// ends reports whether the statement that head begins ends before next.
	ends(s scope, head phrase, next token) bool
	declare(s statement)
	imports()
}

func (r *reader) grammar() grammar {
	switch r.file.Language {
	case Python:
		return python{r}
	case JavaScript:
		return script{r}
	case Rust:
		return rust{r}
	case Java:
		return java{r}
	case Ruby:
		return ruby{r}
	case CSharp, Kotlin, PHP, Swift:
		return keyworded{r, dialects[r.file.Language]}
	}
	return clang{r}
}

// Limits that keep generated or broken code from taking quadratic time.
const (
	maxNesting = 12
	maxHead    = 400
)

func (r *reader) block(s scope) {
	if s.nesting > maxNesting {
		return
	}
	g := r.grammar()
	for i := s.start; i < s.end; {
		st := statement{scope: s, first: i}
		for i < s.end && g.prefix(i) > i {
			i = g.prefix(i)
		}
		for i < s.end {
			if r.ctx.Err() != nil {
				line := r.tokens[st.first].line
				r.file.Cut = min(cmp.Or(r.file.Cut, line), line)
				return
			}
			if len(st.head) == maxHead {
				st.head = slices.Delete(st.head, maxHead/2, maxHead-2)
			}
			t := r.tokens[i]
			st.head = append(st.head, t)
			i = t.mate + 1
			terminated := t.text == ";" && r.file.Language != Python && r.file.Language != Ruby
			if terminated || i >= s.end || g.ends(s, st.head, r.tokens[i]) {
				break
			}
		}
		st.last = min(i, s.end) - 1
		if len(st.head) > 0 {
			g.declare(st)
		}
	}
}

// add records a statement as a declaration whose signature ends before body, if it has one.
func (r *reader) add(s statement, owner, name string, kind Kind, body token) {
	if name == "" {
		return
	}
	if kind == Value && s.inType {
		kind = Field
	}
	d := Decl{Name: name, Owner: join(s.owner, owner), Kind: kind, Depth: s.depth, Line: s.head[0].line,
		From: r.documented(s.first), To: r.tokens[s.last].lastLine}
	end := r.tokens[s.last].end
	if body.index > s.head[0].index {
		end = r.tokens[body.index-1].end
	}
	signature := r.file.text[s.head[0].start:end]
	if kind == Value || kind == Field {
		signature, _, _ = strings.Cut(signature, "\n")
	}
	d.Signature = strings.TrimRight(text.Line(signature, maxSignature), " ;,={[(")
	r.file.Decls = append(r.file.Decls, d)
}

// documented returns the line where the comment just above token i starts, or the token's own.
func (r *reader) documented(i int) int {
	line := r.tokens[i].line
	for r.comments[line-1] && line-1 > r.at(i-1).lastLine {
		line--
	}
	return line
}

// enter reads the declarations in the body of one that is named name.
func (r *reader) enter(s statement, name string, kind Kind, body token) {
	if body.text == "{" {
		r.block(s.inner(name, kind, body.index+1, r.closing(body)))
	}
}

// closing returns the index of the bracket that closes open, or of where it should be.
func (r *reader) closing(open token) int {
	if r.tokens[open.mate].text == "}" {
		return open.mate
	}
	return open.mate + 1
}

func (s scope) inner(name string, kind Kind, start, end int) scope {
	in := scope{start: start, end: end, owner: join(s.owner, name), depth: s.depth, nesting: s.nesting + 1, inType: kind == Type}
	if name != "" {
		in.depth++
	}
	return in
}

// annotation returns the index after @a.b(…) at i, or i.
func (r *reader) annotation(i int) int {
	if r.at(i).text != "@" || !r.at(i+1).isWord() || r.at(i+1).text == "interface" {
		return i
	}
	for i += 2; r.at(i).text == "."; {
		i += 2
	}
	if r.at(i).text == "(" {
		return r.at(i).mate + 1
	}
	return i
}
