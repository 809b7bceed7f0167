package recipe

func init() { recipes = append(recipes, func() Recipe { return &Demand{} }) }
