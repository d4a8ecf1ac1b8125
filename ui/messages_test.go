package ui

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"
)

// A message is any type that a type switch has, or that msg is asserted to be. The types
// of the backend and the libraries are not looked into.
func TestNoMessageHoldsAFunction(t *testing.T) {
	declared, messages := map[string]ast.Expr{}, map[string]bool{}
	for name, dir := range map[string]string{"ui": ".", "views": "../views", "widgets": "../views/widgets"} {
		for _, path := range must(filepath.Glob(dir + "/*.go")) {
			if !strings.HasSuffix(path, "_test.go") {
				gatherTypes(name, must(parser.ParseFile(token.NewFileSet(), path, nil, 0)), declared, messages)
			}
		}
	}
	if !messages["ui.clusterReached"] || !messages["views.Propose"] || !messages["views.Failed"] {
		t.Fatalf("found only %v", messages)
	}
	seen := map[string]bool{}
	var check func(name, message string)
	check = func(name, message string) {
		if seen[name] || declared[name] == nil {
			return
		}
		seen[name] = true
		pkg, _, _ := strings.Cut(name, ".")
		ast.Inspect(declared[name], func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncType:
				t.Errorf("the message %s holds a function, in %s", message, name)
			case *ast.Field:
				node.Names = nil // which are no types
			case *ast.Ident, *ast.SelectorExpr:
				part := qualified(pkg, node.(ast.Expr))
				if part == "tea.Cmd" || strings.HasSuffix(part, "Func") {
					t.Errorf("the message %s holds a %s, in %s", message, part, name)
				}
				check(part, message)
				return false
			}
			return true
		})
	}
	for message := range messages {
		check(message, message)
	}
}

func qualified(pkg string, name ast.Expr) string {
	if _, local := name.(*ast.Ident); local {
		return pkg + "." + types.ExprString(name)
	}
	return types.ExprString(name)
}

func gatherTypes(pkg string, file *ast.File, declared map[string]ast.Expr, messages map[string]bool) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			declared[pkg+"."+node.Name.Name] = node.Type
		case *ast.TypeAssertExpr:
			if node.Type != nil && types.ExprString(node.X) == "msg" {
				messages[qualified(pkg, node.Type)] = true
			}
		case *ast.TypeSwitchStmt:
			for _, clause := range node.Body.List {
				for _, kind := range clause.(*ast.CaseClause).List {
					messages[qualified(pkg, kind)] = true
				}
			}
		}
		return true
	})
}
