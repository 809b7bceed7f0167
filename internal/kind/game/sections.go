// Package game joins a game's rules, which the spec gives, with the costs that
// were learnt for its players, and predicts their actions. Training and the controller share it.
package game

// The values of game.utility. A model's decoder has the name of its family.
const (
	Auto      = "auto"
	Quadratic = "quadratic"
	Networks  = "picnn"
)

// The values of game.solver.
const (
	Newton     = "newton"
	FixedPoint = "fixed-point"
)

// Settings is the [game] section.
type Settings struct {
	// Context is the columns that every player's utility depends on.
	Context []string `toml:"context,omitempty"`
	Utility string   `toml:"utility"`
	Solver  string   `toml:"solver"`
}

// Player is a [[player]] section.
type Player struct {
	Name string `toml:"name"`
	// Actions are the columns of what the player chooses.
	Actions []string `toml:"actions"`
	// Context is the columns that enter this player's utility, and no other's unless they list them too.
	Context []string `toml:"context,omitempty"`
	// Min and Max have one bound for all actions, or one for each.
	Min    []Bound `toml:"min,omitempty"`
	Max    []Bound `toml:"max,omitempty"`
	Limits []Limit `toml:"limit,omitempty"`
}

// Limit is a [[player.limit]] section: Min ≤ Σ weight·value ≤ Max.
type Limit struct {
	Name string `toml:"name"`
	// Weights are by the name of the player's own action, or of a column of the
	// context. Without any, the limit is on the sum of the player's actions.
	Weights map[string]float64 `toml:"weights,omitempty"`
	Min     Bound              `toml:"min,omitempty"`
	Max     Bound              `toml:"max,omitempty"`
}

// Bound is a number, the name of the column that holds it, or empty for none.
type Bound string

// These follow an action's name in the measures that hold its Interval under a what-if.
const (
	LowEnding        = ".low"
	HighEnding       = ".high"
	IdentifiedEnding = ".identified"
)

// What a decision says beside its actions.
const (
	// GapMeasure names the D-gap among a decision's measures.
	GapMeasure = "d_gap"
	// Extrapolation names the measure that is 1 for a what-if, and for conditions
	// that training did not see. It also starts the notes that say which.
	Extrapolation = "extrapolation"
	// NotMonotone is the note on an equilibrium that may not be the only one.
	NotMonotone = "the learnt game is not monotone at this equilibrium, so it may have others"
)
