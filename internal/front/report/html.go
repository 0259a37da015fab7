package report

import (
	_ "embed" // for the style sheet
	"io"

	"golang.org/x/net/html"

	"bungyo/internal/base/text"
)

// A page is built as a tree of nodes, so that no text can become markup. Package html/template
// would do that too, but it keeps the linker from dropping unused methods, which adds 10 MB to the binary.

//go:embed page.css
var styleSheet string

// An element is a node to which more can be added.
type element struct{ *html.Node }

// add appends an element and returns it. Attributes are pairs of a name and a value; one with no value is left out.
func (e element) add(tag string, attributes ...string) element {
	child := &html.Node{Type: html.ElementNode, Data: tag}
	for i := 0; i < len(attributes); i += 2 {
		if value := attributes[i+1]; value != "" {
			child.Attr = append(child.Attr, html.Attribute{Key: attributes[i], Val: text.Printable(value)})
		}
	}
	e.AppendChild(child)
	return element{child}
}

// text appends text, and returns the same element.
func (e element) text(s string) element {
	e.AppendChild(&html.Node{Type: html.TextNode, Data: text.Printable(s)})
	return e
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	document := element{&html.Node{Type: html.DocumentNode}}
	document.AppendChild(&html.Node{Type: html.DoctypeNode, Data: "html"})
	root := document.add("html", "lang", "en")
	head := root.add("head")
	head.add("meta", "charset", "utf-8")
	head.add("meta", "name", "viewport", "content", "width=device-width, initial-scale=1")
	head.add("meta", "http-equiv", "Content-Security-Policy", "content", "default-src 'none'; style-src 'unsafe-inline'")
	head.add("title").text(p.Title)
	head.add("style").text(styleSheet)

	body := root.add("body")
	body.add("h1").text(p.Title)
	body.add("p").text(p.Subtitle)
	figures := body.add("div", "class", "figures")
	for _, f := range p.Figures {
		figure := figures.add("div")
		figure.add("b").text(f.Value)
		figure.text(f.Label)
	}
	body.parts(Section{Notes: p.Notes})
	sections := body.add("main")
	for _, s := range p.Sections {
		section := sections.add("section", "class", text.When(s.Half, "half"))
		section.add("h2").text(s.Title)
		section.parts(s)
	}
	return html.Render(w, document.Node)
}

// parts adds all of a section but its title.
func (e element) parts(s Section) {
	for _, note := range s.Notes {
		e.add("p").text(note)
	}
	if s.Chart != nil {
		e.chart(s.Chart)
	}
	if s.Table != nil {
		e.table(s.Table)
	}
	for _, fold := range s.Folds {
		details := e.add("details", "open", text.When(fold.Open, "open"))
		details.add("summary").text(fold.Title).add("span").text(fold.Aside)
		details.parts(fold.Section)
	}
}

func (e element) chart(c *Chart) {
	legend := e.add("p", "class", "legend")
	for _, series := range c.legend {
		item := legend.add("span")
		item.add("i", "class", series.class())
		item.text(series.Name)
	}
	c.svg.Parent.RemoveChild(c.svg.Node)
	e.AppendChild(c.svg.Node)
}

func (e element) table(t *Table) {
	table := e.add("div", "class", "scroll").add("table")
	addRow := func(tag string, cells []string) {
		row := table.add("tr")
		for i, cell := range cells {
			row.add(tag, "class", text.When(i < t.Labels, "label")).text(cell)
		}
	}
	addRow("th", t.Header)
	for _, cells := range t.Rows {
		addRow("td", cells)
	}
}
