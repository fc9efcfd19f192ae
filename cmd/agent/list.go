package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
)

func listCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "list", Hidden: true} }
