// Package report draws results as one self-contained HTML page, and single
// charts as SVG files. Every string that it is given is shown as text.
package report

import (
	"embed"
	"html/template"
	"io"
	"strings"
)

//go:embed assets/*.tmpl assets/*.css assets/days.js
var assets embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"style": func(name string) (template.CSS, error) {
		text, err := assets.ReadFile("assets/" + name)
		return template.CSS(text), err
	},
}).ParseFS(assets, "assets/*.tmpl"))

// Page is a report.
type Page struct {
	Title, Subtitle string
	Sections        []Section
}

// Section is a run of blocks under a heading. The first usually has none, and holds the Figures.
type Section struct {
	Title  string
	Blocks []Block
}

// Add appends blocks to the section.
func (s *Section) Add(blocks ...Block) { s.Blocks = append(s.Blocks, blocks...) }

// Block is a Text, Note, Warning, Figures, Table, Chart, Row, Column or Days.
type Block interface {
	HTML() (template.HTML, error)
}

// Write writes the page. It leaves out sections without blocks.
func (p Page) Write(w io.Writer) error { return templates.ExecuteTemplate(w, "page", p) }

func render(name string, data any) (template.HTML, error) {
	var out strings.Builder
	err := templates.ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

// Text is a paragraph.
type Text string

// HTML implements Block.
func (t Text) HTML() (template.HTML, error) { return render("text", t) }

// Note is small print, such as how a figure was measured.
type Note string

// HTML implements Block.
func (n Note) HTML() (template.HTML, error) { return render("note", n) }

// Warning is a paragraph that the reader must not miss.
type Warning string

// HTML implements Block.
func (w Warning) HTML() (template.HTML, error) { return render("warning", w) }

// Figures is a row of headline figures.
type Figures []Figure

// Figure is a headline figure, such as {"Earned", "1,204", "EUR", "over 30 days"}.
type Figure struct {
	Label, Value, Unit, Detail string
}

// HTML implements Block.
func (f Figures) HTML() (template.HTML, error) { return render("figures", f) }

// Row sets blocks side by side where the screen is wide enough.
type Row []Block

// HTML implements Block.
func (r Row) HTML() (template.HTML, error) { return render("row", r) }

// Column stacks blocks in one place of a Row.
type Column []Block

// HTML implements Block.
func (c Column) HTML() (template.HTML, error) { return render("column", c) }

// Table has a name at the start of each row, and figures after it.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
	// Highlight is the first cell of the row to stress.
	Highlight string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// HTML implements Block.
func (t Table) HTML() (template.HTML, error) { return render("table", t) }
