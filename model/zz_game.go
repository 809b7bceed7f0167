package model

import "github.com/edgerule/edgerule/problem/game"

func init() { kinds["game"] = game.New }
