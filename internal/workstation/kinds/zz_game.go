package kinds

import "github.com/edgerule/edgerule/internal/workstation/game"

func init() { halves["game"] = game.Kind{} }
