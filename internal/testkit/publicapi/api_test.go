package publicapi

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const listingPath = "testdata/api.txt"

var add = flag.Bool("add", false, "add new names to "+listingPath)

func TestThePublicAPIIsAsListed(t *testing.T) {
	text, err := os.ReadFile(listingPath)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	var exported []string
	for _, d := range declarations(t) {
		exported = append(exported, d.line)
		if !slices.Contains(listed, d.line) && !*add {
			t.Errorf("new, and a promise for ever; if that is meant, run this test with -add:\n%s", d.line)
		}
	}
	for _, line := range listed {
		if !slices.Contains(exported, line) {
			t.Errorf("changed or gone, which breaks users' programs:\n%s", line)
		}
	}
	if *add && !t.Failed() {
		slices.Sort(exported)
		if err := os.WriteFile(listingPath, []byte(strings.Join(exported, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoPublicSignatureNeedsAnInternalType(t *testing.T) {
	for _, d := range declarations(t) {
		if d.internal {
			t.Errorf("another module cannot name a type in %s", d.line)
		}
	}
}

// declaration is one exported function, method, type, field or value.
type declaration struct {
	line     string
	internal bool
}

func declarations(t *testing.T) (all []declaration) {
	root := os.DirFS("../../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		base := path.Base(name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (base == "internal" || base == "testdata" || name != "." && base[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("../../..", name), nil, parser.SkipObjectResolution)
		if err == nil && file.Name.Name != "main" {
			all = append(all, list(path.Dir(name), file)...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// lister collects a file's declarations.
type lister struct {
	folder string
	// internal holds the names that the file imports internal packages by.
	internal []string
	found    []declaration
}

func list(folder string, file *ast.File) []declaration {
	l := &lister{folder: folder}
	for _, spec := range file.Imports {
		if imported, _ := strconv.Unquote(spec.Path.Value); strings.Contains(imported, "/internal/") {
			name := path.Base(imported)
			if spec.Name != nil {
				name = spec.Name.Name
			}
			l.internal = append(l.internal, name)
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			l.addFunc(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					l.addType(spec)
				case *ast.ValueSpec:
					l.addValues(decl.Tok, spec)
				}
			}
		}
	}
	return l.found
}

func (l *lister) add(kind, name string, detail ast.Expr) {
	d := declaration{line: fmt.Sprintf("%s: %s %s", l.folder, kind, name)}
	if detail != nil {
		d.line += " " + types.ExprString(detail)
		d.internal = l.isInternal(detail)
	}
	l.found = append(l.found, d)
}

func (l *lister) isInternal(expr ast.Expr) bool {
	for node := range ast.Preorder(expr) {
		if selector, ok := node.(*ast.SelectorExpr); ok && slices.Contains(l.internal, types.ExprString(selector.X)) {
			return true
		}
	}
	return false
}

func (l *lister) addFunc(decl *ast.FuncDecl) {
	if !decl.Name.IsExported() {
		return
	}
	if decl.Recv == nil {
		l.add("func", decl.Name.Name, decl.Type)
	} else if receiver := types.ExprString(decl.Recv.List[0].Type); token.IsExported(strings.TrimPrefix(receiver, "*")) {
		l.add("method", "("+receiver+")."+decl.Name.Name, decl.Type)
	}
}

func (l *lister) addType(spec *ast.TypeSpec) {
	if !spec.Name.IsExported() {
		return
	}
	fields, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		if !spec.Assign.IsValid() && l.isInternal(spec.Type) {
			l.add("type", spec.Name.Name, nil) // it takes none of the internal type's methods
		} else {
			l.add("type", spec.Name.Name, spec.Type)
		}
		return
	}
	l.add("type", spec.Name.Name+" struct", nil)
	for _, field := range fields.Fields.List {
		if field.Names == nil {
			l.add("embedded in", spec.Name.Name, field.Type)
		}
		for _, name := range field.Names {
			if name.IsExported() {
				l.add("field", spec.Name.Name+"."+name.Name, field.Type)
			}
		}
	}
}

func (l *lister) addValues(kind token.Token, spec *ast.ValueSpec) {
	for i, name := range spec.Names {
		detail := spec.Type
		if kind == token.CONST && i < len(spec.Values) {
			detail = spec.Values[i]
		}
		if name.IsExported() {
			l.add(kind.String(), name.Name, detail)
		}
	}
}
