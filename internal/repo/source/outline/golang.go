package outline

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	gotoken "go/token"
	"strconv"
	"strings"

	"bungyo/internal/base/text"
)

// A member of a const, var or type group comes with the whole group if that is this
// short. Constants that count with iota mean nothing alone, so their groups may be longer.
const (
	maxGroupLines = 20
	maxIotaLines  = 150
)

func parseGo(f *File) {
	if (&goReader{file: f, text: f.text}).read() {
		return
	}
	// One unclosed brace hides all that follows from the parser, so each declaration
	// is parsed alone. Formatted code starts them, and only them, in the first column.
	f.Decls = nil
	f.Imports = nil
	lines := strings.SplitAfter(f.text, "\n")
	start, prefix := 0, ""
	for i := range len(lines) + 1 {
		if i < len(lines) && !startsGoDecl(lines[i]) {
			continue
		}
		end := i
		for end > start && i < len(lines) && strings.HasPrefix(lines[end-1], "//") {
			end--
		}
		chunk := strings.TrimRight(strings.Join(lines[start:end], ""), " \t\n")
		(&goReader{file: f, text: prefix + chunk, base: start - strings.Count(prefix, "\n")}).read()
		start, prefix = end, "package p\n"
	}
}

func startsGoDecl(line string) bool {
	keyword, _, _ := strings.Cut(line, " ")
	return keyword == "func" || keyword == "type" || keyword == "var" || keyword == "const"
}

// A goReader adds the declarations of a piece of a file to it.
type goReader struct {
	file *File
	text string
	base int // lines of the file before text
	pos  *gotoken.File
}

// read reports whether the text is free of syntax errors.
func (r *goReader) read() bool {
	set := gotoken.NewFileSet()
	tree, err := parser.ParseFile(set, "", r.text, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
	r.pos = set.File(tree.FileStart)
	if r.pos == nil {
		return false
	}
	if r.file.Package == "" {
		r.file.Package = tree.Name.Name
	}
	for _, spec := range tree.Imports {
		module, _ := strconv.Unquote(spec.Path.Value)
		r.file.Imports = append(r.file.Imports, Import{Module: module})
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			r.function(decl)
		case *ast.GenDecl:
			r.group(decl)
		}
	}
	return err == nil
}

// line ignores //line directives. A declaration with errors may have no end.
func (r *goReader) line(pos gotoken.Pos) int {
	if !pos.IsValid() {
		pos = r.pos.Pos(r.pos.Size())
	}
	return r.base + r.pos.PositionFor(pos, false).Line
}

func (r *goReader) span(doc *ast.CommentGroup, node ast.Node) Decl {
	line := r.line(node.Pos())
	d := Decl{From: line, Line: line}
	d.To = max(d.From, r.line(node.End()))
	if doc != nil {
		d.From = r.line(doc.Pos())
	}
	return d
}

func (r *goReader) source(from, to gotoken.Pos) string {
	start := r.pos.Offset(from)
	return r.text[start:max(start, r.pos.Offset(to))]
}

func (r *goReader) function(fn *ast.FuncDecl) {
	d := r.span(fn.Doc, fn)
	d.Name = fn.Name.Name
	d.Kind = Func
	d.Signature = text.Line(r.source(fn.Pos(), fn.Type.End()), maxSignature)
	if fn.Recv != nil && len(fn.Recv.List) > 0 {
		for node := range ast.Preorder(fn.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				d.Owner = name.Name
				break
			}
		}
	}
	r.file.Decls = append(r.file.Decls, d)
}

func (r *goReader) group(group *ast.GenDecl) {
	whole := r.span(group.Doc, group)
	limit := maxGroupLines
	if group.Tok == gotoken.CONST && wordIndex([]byte(r.source(group.Pos(), group.End())), "iota") >= 0 {
		limit = maxIotaLines
	}
	isShortGroup := group.Tok != gotoken.TYPE && whole.To-whole.From < limit
	together := !group.Lparen.IsValid() || isShortGroup
	var decls []Decl
	var all []string
	for _, spec := range group.Specs {
		var d Decl
		var names []*ast.Ident
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			d, names = r.span(spec.Doc, spec), []*ast.Ident{spec.Name}
			d.Kind = Type
		case *ast.ValueSpec:
			d, names = r.span(spec.Doc, spec), spec.Names
		}
		if together {
			d.From = whole.From
			d.To = whole.To
		}
		head, _, _ := strings.Cut(r.source(spec.Pos(), spec.End()), "\n")
		d.Signature = text.Line(group.Tok.String()+" "+strings.TrimSuffix(head, "{"), maxSignature)
		for _, name := range names {
			d.Name = name.Name
			if d.Name != "_" {
				decls, all = append(decls, d), append(all, d.Name)
			}
		}
	}
	if together && len(decls) > 1 {
		decls[0].Signature = text.Line(group.Tok.String()+" "+strings.Join(all, ", "), maxSignature)
	}
	r.file.Decls = append(r.file.Decls, decls...)
}

// goCode blanks comments and strings.
func goCode(source string) string {
	code := blank(source)
	file := gotoken.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, 0)
	for pos, tok, lit := s.Scan(); tok != gotoken.EOF; pos, tok, lit = s.Scan() {
		if tok == gotoken.IDENT || tok == gotoken.FUNC {
			copy(code[file.Offset(pos):], lit)
		} else if tok.IsOperator() && tok != gotoken.SEMICOLON {
			copy(code[file.Offset(pos):], tok.String())
		}
	}
	return string(code)
}
