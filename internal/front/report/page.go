package report

// A Page is one self-contained HTML report: no scripts and no network, light or
// dark as the reader prefers, and readable on a phone.
type Page struct {
	Title, Subtitle string
	Figures         []Figure
	Notes           []string
	Sections        []Section
}

// A Figure is a headline number.
type Figure struct{ Value, Label string }

// A Section is a heading with whichever of the other parts are set.
type Section struct {
	Title string
	Notes []string
	Chart *Chart
	Table *Table
	Folds []Fold
	// Half lets two such sections stand side by side on a wide screen.
	Half bool
}

// A Fold is a section that the reader can open and close.
type Fold struct {
	Section
	Aside string // stays in view beside the title
	Open  bool
}
