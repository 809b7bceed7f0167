package model

import "github.com/edgerule/edgerule/problem/inventory"

func init() { kinds["inventory"] = inventory.New }
