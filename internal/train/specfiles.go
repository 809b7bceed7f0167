package train

// SpecFiler is the workstation half of a kind whose spec can name further files.
type SpecFiler interface {
	// SpecFiles returns their paths from the working folder. A fleet's site is trained again when one changes.
	SpecFiles(Job) []string
}
