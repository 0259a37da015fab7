package outline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

const (
	maxNesting   = 12 // keeps generated or broken code from taking quadratic time
	maxSignature = 140
	// A member of a group comes with the whole group if that is this short. Constants that are counted, by an enum or
	// by Go's iota, mean nothing alone, so their groups may be longer.
	maxGroupLines   = 20
	maxCountedLines = 150
)

// A scope is a file, or the body of a declaration.
type scope struct {
	rules   []rule
	owner   string
	kind    kind // of the nearest declaration with a name, or group
	depth   int  // of declarations
	nesting int  // of any blocks
}

// read adds the declarations between two offsets.
func (f *File) read(ctx context.Context, from, to int, in scope) {
	separator := byte(0)
	if f.language.layout == semicolons && in.kind == group {
		separator = ','
	} else if f.language.layout == semicolons {
		separator = ';'
	}
	for at := f.skipSpace(from); at < to && in.nesting <= maxNesting; {
		if ctx.Err() != nil {
			f.Cut = min(cmp.Or(f.Cut, f.line(at)), f.line(at))
			return
		}
		s := f.statement(at, to, separator)
		f.declare(ctx, s, in)
		at = f.skipSpace(s.end)
	}
}

// declare adds what a statement declares and holds.
func (f *File) declare(ctx context.Context, s statement, in scope) {
	kind, names := match(in.rules, s.head)
	if kind == ignored {
		return
	}
	d := Decl{From: f.documented(s.first), To: f.line(s.end - 1), kind: kind, depth: in.depth}
	d.signature = f.source[s.start:s.signatureEnd]
	if kind == value {
		d.signature, _, _ = strings.Cut(f.source[s.start:s.end], "\n")
		if in.kind == class {
			d.kind = field
		}
	}
	d.signature = strings.TrimRight(text.Line(d.signature, maxSignature), ` :;,={[(\`)
	if (kind == value || kind == object) && f.language.layout != indented {
		names = withLaterNames(names, s.head)
	}
	for i, name := range names {
		if at := strings.Index(f.code[s.start:s.end], name); at >= 0 && strings.HasPrefix(name, stringMark) { // it is in backticks
			name = separators.Replace(f.source[s.start+at:][:len(name)])
			names[i] = name
		}
		if kind == implementation {
			name = "impl " + name // so that the type's name finds the type alone
		}
		d.Name = join(in.owner, name)
		f.Decls = append(f.Decls, d)
	}

	in.nesting++
	if kind == group {
		f.readGroup(ctx, s, d, in)
		return
	}
	if len(names) > 0 {
		in.owner = join(in.owner, names[0])
		in.kind = kind
		in.depth++
	}
	switch kind {
	case class, implementation:
		in.kind = class
		if f.language.members != nil {
			in.rules = f.language.members
		}
	case object:
		in.rules = objectEntries
	case value, function:
		return
	}
	f.read(ctx, s.bodyStart, s.bodyEnd, in)
}

// laterName matches the b of "a = 1, b = 2", or a group in which a comma means something else.
var laterName = lazy.Regexp(`\([^)]*\)|\[[^\]]*\]|, ?(` + word + `) ?(?:=|;)`)

func withLaterNames(names []string, head string) []string {
	for _, m := range laterName().FindAllStringSubmatch(head, -1) {
		if m[1] != "" && m[1] != "_" && !slices.Contains(names, m[1]) {
			names = append(names, m[1])
		}
	}
	return names
}

// readGroup adds the members of a group, which are used without its name.
func (f *File) readGroup(ctx context.Context, s statement, whole Decl, in scope) {
	if s.bodyStart == 0 {
		s.bodyStart = s.start + strings.IndexByte(f.code[s.start:], '(') + 1
		s.bodyEnd = s.end - 1
	}
	in.rules = groupMembers
	in.kind = group
	before := len(f.Decls)
	f.read(ctx, s.bodyStart, s.bodyEnd, in)
	members, limit := f.Decls[before:], maxGroupLines
	if text.ContainsAny(f.code[s.start:s.end], "enum", "iota") {
		limit = maxCountedLines
	}
	var names []string
	for i, member := range members {
		if whole.To-whole.From < limit {
			members[i].From = whole.From
			members[i].To = whole.To
			names = append(names, member.Name)
		}
	}
	if len(names) > 1 {
		keyword, _, _ := strings.Cut(s.head, " ")
		members[0].signature = text.Line(keyword+" "+strings.Join(names, ", "), maxSignature)
	}
}

func join(owner, name string) string {
	if owner == "" || name == "" {
		return owner + name
	}
	return owner + "." + name
}
