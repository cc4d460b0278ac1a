"""Level-based foraging, compiled. It follows lbforaging 2.0 draw for draw, quirks included."""

from typing import NamedTuple

import numpy as np

from distql.arrays import Records, records
from distql.compiled import Random
from distql.envs.frame import Environment, Frame

NORTH, SOUTH, WEST, EAST, LOAD = range(1, 6)
_NOWHERE = -1
#: How often lbforaging tries for a free cell: for each player, and for all the food together.
_ATTEMPTS = 1000


class Meadow(NamedTuple):
    """The arguments of one foraging task."""

    size: int
    foods: int
    sight: int
    lowest_player: int
    highest_player: int
    lowest_food: int
    highest_food: int  # or 0 for the sum of the three lowest players' levels
    force_coop: bool
    normalize_reward: bool
    shows_levels: bool
    penalty: float

    def environment(self, frame: Frame) -> "Foraging":
        place = dict.fromkeys(("row", "column", "level"), np.int64)
        players = records(frame.agents, **place, aim_row=np.int64, aim_column=np.int64)
        players.row = _NOWHERE
        return Foraging(frame, self, players, records(self.foods, **place), np.zeros(1, np.int64))


class Foraging(Environment):
    """Food never lies within two steps of other food, so a player is beside one at most."""

    meadow: Meadow
    players: Records
    foods: Records  # in reading order; level 0 if eaten or never placed
    spawned: np.ndarray  # [1], the sum of the foods' levels at the start

    carried = ("players", "foods", "spawned")

    def reset(self, rng: Random) -> bool:
        for food in range(len(self.foods)):
            self.foods[food].level = 0
        for agent in range(self.frame.agents):
            self.place_player(agent, rng)
        self.place_food(rng)
        self.show()
        return True

    def step(self, rng: Random) -> bool:
        frame = self.frame
        for agent in range(frame.agents):
            frame.reward[agent] = 0.0
            self.aim(agent)
        for agent in range(frame.agents):
            self.move_unless_contested(agent)
        cleared = True
        for food in range(len(self.foods)):
            if self.foods[food].level:
                self.load(food)
            cleared &= self.foods[food].level == 0
        for agent in range(frame.agents):
            frame.terminated[agent] = cleared
        self.show()
        return True

    def has_player(self, row: int, column: int) -> bool:
        found = False
        for agent in range(self.frame.agents):
            found |= (self.players[agent].row == row) & (self.players[agent].column == column)
        return found

    def has_food_within(self, steps: int, row: int, column: int) -> bool:
        found = False
        for number in range(len(self.foods)):
            food = self.foods[number]
            found |= (food.level > 0) & (abs(food.row - row) + abs(food.column - column) <= steps)
        return found

    def place_player(self, agent: int, rng: Random) -> None:
        """Where players stood in the last episode counts as taken, until they are placed anew."""
        meadow, player = self.meadow, self.players[agent]
        for _ in range(_ATTEMPTS):
            row, column = rng.below(meadow.size), rng.below(meadow.size)
            if not self.has_player(row, column):
                player.row, player.column = row, column
                levels = meadow.highest_player - meadow.lowest_player + 1
                player.level = meadow.lowest_player + rng.below(levels)
                return

    def strength_of_weakest_three(self) -> int:
        total = 0
        for agent in range(self.frame.agents):
            level, weaker = self.players[agent].level, 0
            for other in range(self.frame.agents):
                weaker += (self.players[other].level, other) < (level, agent)
            total += level if weaker < 3 else 0
        return total

    def place_food(self, rng: Random) -> None:
        meadow = self.meadow
        highest = meadow.highest_food or self.strength_of_weakest_three()
        lowest = highest if meadow.force_coop else meadow.lowest_food
        placed = self.spawned[0] = 0
        for _ in range(_ATTEMPTS):
            if placed == len(self.foods):
                return
            row, column = 1 + rng.below(meadow.size - 2), 1 + rng.below(meadow.size - 2)
            if not (self.has_food_within(2, row, column) or self.has_player(row, column)):
                level = lowest if lowest == highest else lowest + rng.below(highest - lowest + 1)
                self.insert_food(placed, row, column, level)
                self.spawned[0] += level
                placed += 1

    def insert_food(self, place: int, row: int, column: int, level: int) -> None:
        foods = self.foods
        while place and (foods[place - 1].row, foods[place - 1].column) > (row, column):
            foods[place] = foods[place - 1]
            place -= 1
        foods[place].row, foods[place].column, foods[place].level = row, column, level

    def aim(self, agent: int) -> None:
        """A move off the field or onto food is no move."""
        player, action, size = self.players[agent], self.frame.action[agent], self.meadow.size
        row = player.row + int(action == SOUTH) - int(action == NORTH)
        column = player.column + int(action == EAST) - int(action == WEST)
        inside = (row >= 0) & (row < size) & (column >= 0) & (column < size)
        free = inside and not self.has_food_within(0, row, column)
        player.aim_row = row if free else player.row
        player.aim_column = column if free else player.column

    def move_unless_contested(self, agent: int) -> None:
        player, claims = self.players[agent], 0
        for number in range(self.frame.agents):
            other = self.players[number]
            claims += (other.aim_row == player.aim_row) & (other.aim_column == player.aim_column)
        if claims == 1:
            player.row, player.column = player.aim_row, player.aim_column

    def is_loading(self, agent: int, number: int) -> bool:
        player, food = self.players[agent], self.foods[number]
        beside = abs(player.row - food.row) + abs(player.column - food.column) == 1
        return beside & (self.frame.action[agent] == LOAD)

    def load(self, number: int) -> None:
        frame, food, strength = self.frame, self.foods[number], 0
        for agent in range(frame.agents):
            strength += self.players[agent].level if self.is_loading(agent, number) else 0
        if strength == 0:
            return
        lifted = strength >= food.level
        scale = strength * self.spawned[0] if self.meadow.normalize_reward else 1
        for agent in range(frame.agents):
            if self.is_loading(agent, number):
                share = self.players[agent].level * food.level / scale
                frame.reward[agent] = share if lifted else 0.0 - self.meadow.penalty
        if lifted:
            food.level = 0

    def show(self) -> None:
        for agent in range(self.frame.agents):
            self.show_food(agent)
            self.show_players(agent)

    def corner_of_view(self, agent: int) -> tuple[int, int]:
        """What an agent sees is counted from here."""
        player, sight = self.players[agent], self.meadow.sight
        return max(player.row - sight, 0), max(player.column - sight, 0)

    def show_food(self, agent: int) -> None:
        player, sight = self.players[agent], self.meadow.sight
        top, left = self.corner_of_view(agent)
        shown = 0
        for number in range(len(self.foods)):
            food = self.foods[number]
            near = max(abs(food.row - player.row), abs(food.column - player.column)) <= sight
            if near and food.level:
                self.write(agent, 3 * shown, food.row - top, food.column - left, food.level, True)
                shown += 1
        for absent in range(shown, len(self.foods)):
            self.write(agent, 3 * absent, _NOWHERE, _NOWHERE, 0, True)

    def show_players(self, agent: int) -> None:
        """Itself first. Near the top or left edge, it sees players beyond its sight."""
        levels, (top, left) = self.meadow.shows_levels, self.corner_of_view(agent)
        first, width, shown = 3 * len(self.foods), 3 if levels else 2, 0
        for rank in range(self.frame.agents):
            other = self.players[agent if rank == 0 else rank - 1 if rank <= agent else rank]
            row, column = other.row - top, other.column - left
            if min(row, column) >= 0 and max(row, column) <= 2 * self.meadow.sight:
                self.write(agent, first + width * shown, row, column, other.level, levels)
                shown += 1
        for absent in range(shown, self.frame.agents):
            self.write(agent, first + width * absent, _NOWHERE, _NOWHERE, 0, levels)

    def write(self, agent: int, at: int, row: int, column: int, level: int, full: bool) -> None:
        obs = self.frame.obs
        obs[agent, at], obs[agent, at + 1] = row, column
        if full:
            obs[agent, at + 2] = level
