"""Problems that are given by formulas, whose branches can be solved for and proved."""
