package train

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// Start implements train.Starter. Actions whose names begin with the same
// word go to one player, and every other column of numbers is context.
func (Kind) Start(draft *spec.Draft, options *train.InitOptions) error {
	if options.Files == nil {
		return train.ErrNoData
	}
	all, err := options.Files.Columns()
	if err != nil {
		return err
	}
	actions, context, err := splitColumns(all, options.Columns)
	if err != nil {
		return err
	}
	draft.Section("game")
	draft.Key("context", context, "what the players knew when they chose")
	draft.Hint("utility", game.Quadratic, `or "picnn"; left out, cross-validation chooses`)
	players := groupByFirstWord(actions)
	options.Warn("the actions went to %d players by the first word of their names: check that, and add each player's limits", len(players))
	for _, player := range players {
		writePlayer(draft, player, context)
	}
	return nil
}

func splitColumns(all []table.Column, wanted []string) (actions []table.Column, context []string, err error) {
	var numbers []string
	for _, column := range all {
		isAction := slices.ContainsFunc(wanted, func(name string) bool { return strings.EqualFold(name, column.Name) })
		switch {
		case column.Fault != nil:
			return nil, nil, column.Fault
		case column.IsTime || column.Numbers == 0:
			continue
		case isAction:
			actions = append(actions, column)
		case column.Min < column.Max:
			context = append(context, column.Name)
		}
		numbers = append(numbers, column.Name)
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(actions, func(c table.Column) bool { return strings.EqualFold(name, c.Name) }) {
			return nil, nil, fmt.Errorf("--column %s: the data has no such column of numbers; the nearest is %q", name, spec.Nearest(name, numbers))
		}
	}
	switch {
	case len(wanted) == 0:
		err = fmt.Errorf("name each of the players' actions with --column; the columns of numbers are %s", phrase.FirstFew(numbers))
	case len(context) == 0:
		err = errors.New("a game needs a context: a column of numbers that changes, and is not named with --column")
	}
	return actions, context, err
}

func firstWord(name string) string {
	end := strings.IndexAny(name, "_ .-:/")
	if end > 0 {
		return name[:end]
	}
	return name
}

func groupByFirstWord(actions []table.Column) (players [][]table.Column) {
	for _, action := range actions {
		i := slices.IndexFunc(players, func(p []table.Column) bool { return strings.EqualFold(firstWord(p[0].Name), firstWord(action.Name)) })
		if i < 0 {
			i = len(players)
			players = append(players, nil)
		}
		players[i] = append(players[i], action)
	}
	return players
}

func writePlayer(draft *spec.Draft, actions []table.Column, context []string) {
	var names []string
	var lows, highs []float64
	for _, action := range actions {
		names = append(names, action.Name)
		lows = append(lows, action.Min)
		highs = append(highs, action.Max)
	}
	draft.Entry("player")
	draft.Key("name", firstWord(names[0]), "")
	draft.Key("actions", names, "")
	// A name does not prove that a column leaves the rivals' utilities alone, so this stays a hint.
	own := slices.DeleteFunc(slices.Clone(context), func(column string) bool { return !strings.EqualFold(firstWord(column), firstWord(names[0])) })
	if len(own) == 0 {
		own = []string{"own_cost"}
	}
	draft.Hint("context", own, "columns that enter this player's utility alone; they reveal how rivals respond")
	if slices.Min(lows) >= 0 {
		draft.Key("min", 0, "no action in the data is negative")
	} else {
		draft.Hint("min", lows, "the least in the data")
	}
	draft.Hint("max", highs, "the most in the data; a column's name works too")
	draft.Comment(`limit = [{ name = "capacity", max = 100 }]  # on the sum of the actions, unless it has weights`)
}
