package spec

// Context is the [context] section of the kinds that decide on request. It selects the columns that
// become features.
type Context struct {
	// Columns lists them. Left out, it means every column that has no other use.
	Columns *[]string `toml:"columns,omitempty"`
	// Ignore lists columns to leave out, such as those not known when deciding.
	Ignore []string `toml:"ignore,omitempty"`
	// Categories lists columns whose numbers are labels, not amounts.
	Categories []string `toml:"categories,omitempty"`
	// Strict makes a missing field or an unseen category an error, instead of a stated fallback.
	Strict bool `toml:"strict,omitempty"`
}
