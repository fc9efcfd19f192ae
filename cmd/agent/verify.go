package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
)

func verifyCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "verify", Hidden: true} }
