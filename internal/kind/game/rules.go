package game

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// The limits on a game's size.
const (
	MaxActions  = 128
	MaxFeatures = 256
	MaxLimits   = 1024
	// MaxValue is the size of the largest action, bound, weight or value of the context.
	MaxValue = 1e15
)

// Rules is a valid game. It is only read, so goroutines may share it.
type Rules struct {
	Settings
	Players, Actions []string
	// Starts has each player's first action, and then the number of actions.
	Starts []int
	// Features is the game's Context, and then the players' own columns.
	Features []string
	// Unread lists for each player the Features that belong to other players.
	Unread [][]int
	// Inputs is the Features, and then the other columns that limits read.
	Inputs []string

	// rows has each action's bounds, and then the limits.
	rows    []row
	whatIfs map[string]Change
}

// row is lower ≤ Σ weights·actions + Σ inputWeights·inputs ≤ upper.
type row struct {
	name                  string
	player                int
	actions, inputs       []int
	weights, inputWeights []float64
	lower, upper          side
}

// side is a row's bound: the input of that number, or the value if it is negative.
type side struct {
	name  string
	value float64
	input int
}

// NewRules checks a spec's sections, and returns the game that they describe.
func NewRules(settings Settings, players []Player) (*Rules, error) {
	r := &Rules{Settings: settings, Starts: []int{0}}
	r.Utility = cmp.Or(r.Utility, Auto)
	r.Solver = cmp.Or(r.Solver, Newton)
	if err := cmp.Or(
		spec.OneOf("game.utility", &r.Utility, Auto, Quadratic, Networks),
		spec.OneOf("game.solver", &r.Solver, Newton, FixedPoint),
		r.addNames(players),
	); err != nil {
		return nil, err
	}
	for _, add := range []func(int, Player) error{r.addBounds, r.addLimits} {
		for i, player := range players {
			if err := add(i, player); err != nil {
				return nil, err
			}
		}
	}
	return r, r.addWhatIfs()
}

func playerKey(player int, key string) string { return fmt.Sprintf("player.%d.%s", player+1, key) }

// names is a set of names that differ in more than their letter case, as columns must.
type names map[string]bool

func (n names) has(name string) bool { return n[strings.ToLower(name)] }

func (n names) add(key string, list ...string) error {
	for _, name := range list {
		if strings.TrimSpace(name) == "" || len(name) > 128 || strings.ContainsFunc(name, unicode.IsControl) {
			return spec.Invalid(key, "needs a name of 1 to 128 printable characters, not %.40q", name)
		}
		if n.has(name) {
			return spec.Invalid(key, "repeats the name %q", name)
		}
		n[strings.ToLower(name)] = true
	}
	return nil
}

func (r *Rules) addNames(players []Player) error {
	if len(players) == 0 {
		return spec.Invalid("player", "is missing: give a [[player]] section with a name and actions for each player")
	}
	columns := names{}
	playerNames := names{}
	if err := r.addFeatures(players, columns); err != nil {
		return err
	}
	for i, player := range players {
		key := playerKey(i, "actions")
		if len(player.Actions) == 0 {
			return spec.Invalid(key, "is missing: list the columns of what this player chooses")
		}
		if len(r.Actions)+len(player.Actions) > MaxActions {
			return spec.Invalid(key, "takes the game past the limit of %d actions", MaxActions)
		}
		if err := cmp.Or(playerNames.add(playerKey(i, "name"), player.Name), columns.add(key, player.Actions...)); err != nil {
			return err
		}
		r.Players = append(r.Players, player.Name)
		r.Actions = append(r.Actions, player.Actions...)
		r.Starts = append(r.Starts, len(r.Actions))
	}
	return nil
}

// addFeatures gathers the columns that utilities depend on. A column that some
// player lists belongs to those who list it, even if game.context has it too.
func (r *Rules) addFeatures(players []Player, columns names) error {
	if err := columns.add("game.context", r.Context...); err != nil {
		return err
	}
	r.Features = slices.Clone(r.Context)
	owned := names{}
	listed := make([]names, len(players))
	for i, player := range players {
		listed[i] = names{}
		if err := listed[i].add(playerKey(i, "context"), player.Context...); err != nil {
			return err
		}
		for _, column := range player.Context {
			if !columns.has(column) {
				r.Features = append(r.Features, column)
			}
			columns[strings.ToLower(column)] = true
			owned[strings.ToLower(column)] = true
		}
	}
	if len(r.Features) == 0 || len(r.Features) > MaxFeatures {
		return spec.Invalid("game.context", "must list, with the players' own, 1 to %d columns that the players respond to, not %d", MaxFeatures, len(r.Features))
	}
	r.Inputs = slices.Clone(r.Features)
	r.Unread = make([][]int, len(players))
	for i := range players {
		for feature, column := range r.Features {
			if owned.has(column) && !listed[i].has(column) {
				r.Unread[i] = append(r.Unread[i], feature)
			}
		}
	}
	return nil
}

func (r *Rules) addBounds(index int, player Player) error {
	for i, bounds := range [][]Bound{player.Min, player.Max} {
		if len(bounds) > 1 && len(bounds) != len(player.Actions) {
			return spec.Invalid(playerKey(index, []string{"min", "max"}[i]),
				"must have one value, or one for each of the %d actions, not %d", len(player.Actions), len(bounds))
		}
	}
	for i, action := range player.Actions {
		own := row{name: action, player: index, actions: []int{r.Starts[index] + i}, weights: []float64{1}}
		if err := r.addRow(playerKey(index, ""), own, pick(player.Min, i), pick(player.Max, i)); err != nil {
			return err
		}
	}
	return nil
}

func pick(bounds []Bound, action int) Bound {
	if len(bounds) == 0 {
		return ""
	}
	return bounds[action%len(bounds)]
}

func (r *Rules) addLimits(index int, player Player) error {
	limitNames := names{}
	for i, limit := range player.Limits {
		prefix := playerKey(index, fmt.Sprintf("limit.%d.", i+1))
		if len(r.rows) >= len(r.Actions)+MaxLimits {
			return spec.Invalid(prefix+"name", "takes the game past the limit of %d limits", MaxLimits)
		}
		if limit.Min == "" && limit.Max == "" {
			return spec.Invalid(prefix+"max", "is missing: a limit needs a min, a max or both")
		}
		weighted := row{name: player.Name + "." + limit.Name, player: index}
		if err := cmp.Or(limitNames.add(prefix+"name", limit.Name), r.weigh(prefix+"weights", &weighted, limit.Weights)); err != nil {
			return err
		}
		if err := r.addRow(prefix, weighted, limit.Min, limit.Max); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rules) weigh(key string, to *row, weights map[string]float64) error {
	from := r.Starts[to.player]
	end := r.Starts[to.player+1]
	for action := from; action < end; action++ {
		weight := weights[r.Actions[action]]
		if weight != 0 || len(weights) == 0 {
			to.actions = append(to.actions, action)
			to.weights = append(to.weights, cmp.Or(weight, 1))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if err := spec.Within(key+"."+name, weights[name], -MaxValue, MaxValue); err != nil {
			return err
		}
		if slices.Contains(r.Actions[from:end], name) {
			continue
		}
		input, err := r.input(key, name)
		if err != nil {
			return err
		}
		to.inputs = append(to.inputs, input)
		to.inputWeights = append(to.inputWeights, weights[name])
	}
	if len(to.actions) == 0 {
		return spec.Invalid(key, "must name at least one of the player's actions: %s", strings.Join(r.Actions[from:end], ", "))
	}
	return nil
}

// input returns the number of the column that a limit reads.
func (r *Rules) input(key, column string) (int, error) {
	same := func(name string) bool { return strings.EqualFold(name, column) }
	action := slices.IndexFunc(r.Actions, same)
	if action >= 0 {
		return 0, spec.Invalid(key, "cannot read the action %q: only a limit's weights can, for the player's own actions as they are spelt", r.Actions[action])
	}
	i := slices.IndexFunc(r.Inputs, same)
	if i >= 0 {
		return i, nil
	}
	if len(r.Inputs) >= MaxFeatures+MaxLimits {
		return 0, spec.Invalid(key, "takes the game past the limit of %d columns", MaxFeatures+MaxLimits)
	}
	r.Inputs = append(r.Inputs, column)
	return len(r.Inputs) - 1, names{}.add(key, column)
}

func (r *Rules) addRow(prefix string, added row, lower, upper Bound) (err error) {
	added.lower, err = r.side(prefix+"min", lower, math.Inf(-1))
	if err != nil {
		return err
	}
	added.upper, err = r.side(prefix+"max", upper, math.Inf(1))
	if err != nil {
		return err
	}
	if added.lower.value > added.upper.value {
		return spec.Invalid(prefix+"min", "of %s is %v, above its max of %v", added.name, added.lower.value, added.upper.value)
	}
	added.lower.name = added.name + ".min"
	added.upper.name = added.name + ".max"
	r.rows = append(r.rows, added)
	return nil
}

func (r *Rules) side(key string, bound Bound, none float64) (side, error) {
	value, err := strconv.ParseFloat(string(bound), 64)
	switch {
	case bound == "" || value == none:
		return side{value: none, input: -1}, nil
	case err == nil:
		return side{value: value, input: -1}, spec.Within(key, value, -MaxValue, MaxValue)
	}
	input, err := r.input(key, string(bound))
	return side{value: none, input: input}, err
}
