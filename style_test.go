package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
)

// TestStatementsDoOneThing holds three rules of style that no stock linter does.
func TestStatementsDoOneThing(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if s, ok := node.(*ast.IfStmt); ok && hidesSideEffect(s) {
				t.Errorf("%s: move the initialiser, which the condition ignores, to a line of its own", files.Position(s.Pos()))
			}
			if s, ok := node.(*ast.AssignStmt); ok && setsSeveralFields(s) {
				t.Errorf("%s: assign each field on a line of its own", files.Position(s.Pos()))
			}
			if e, ok := node.(*ast.BinaryExpr); ok && mixesAndWithOr(e) {
				t.Errorf("%s: name the parts of this condition, which mixes && and ||", files.Position(e.OpPos))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func hidesSideEffect(s *ast.IfStmt) bool {
	assignment, ok := s.Init.(*ast.AssignStmt)
	if !ok {
		return s.Init != nil
	}
	tested := slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return mentions(s.Cond, target) })
	return assignment.Tok != token.DEFINE && !tested
}

// setsSeveralFields allows a swap, in which a later value is an earlier target.
func setsSeveralFields(s *ast.AssignStmt) bool {
	setsField := slices.ContainsFunc(s.Lhs, func(target ast.Expr) bool {
		_, isVariable := target.(*ast.Ident)
		return !isVariable
	})
	return len(s.Rhs) > 1 && setsField && !mentions(s.Rhs[1], s.Lhs[0])
}

// mixesAndWithOr reports whether e relies on && binding more tightly than ||.
func mixesAndWithOr(e *ast.BinaryExpr) bool {
	return e.Op == token.LOR && (isConjunction(e.X) || isConjunction(e.Y))
}

func isConjunction(e ast.Expr) bool {
	binary, ok := e.(*ast.BinaryExpr)
	return ok && binary.Op == token.LAND
}

func mentions(in, wanted ast.Expr) bool {
	for node := range ast.Preorder(in) {
		if e, ok := node.(ast.Expr); ok && types.ExprString(e) == types.ExprString(wanted) {
			return true
		}
	}
	return false
}
