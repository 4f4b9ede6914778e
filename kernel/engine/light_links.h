/* Keeps a chain of light links stable under a heavy load, on any engine.
 *
 * A force f that pulls on a link at a lever r gives it a stiffness f r against turning, as tension
 * does to a string. A step h can follow the resulting vibration only if the link's moment of
 * inertia is over h^2 f r / 4. So a link with too little gets more for that step (Andrews,
 * Teichmann and Kry, "Geometric Stiffness for Real-time Constrained Multibody Dynamics", 2017). The
 * added inertia is slight beside that of the load. As it comes and goes it could pump the vibration
 * up, so each step also damps the "kink": the spin by which such a link differs from the mean of
 * its chain. */
#ifndef YOKE_ENGINE_LIGHT_LINKS_H
#define YOKE_ENGINE_LIGHT_LINKS_H

struct light_link_tuning {
    double least, raised; /* in h^2 f r: a moment below the first is raised to the second */
    double kink_damping;  /* the share of the added inertia's momentum that a step takes away */
};

/* In joint coordinates, `least` is of the inertia about the link's joint, and r reaches to the next
 * joint. In body coordinates both are taken from the link's own centre of mass. */
static const struct light_link_tuning JOINT_TUNING = {32, 4, 0.3}, BODY_TUNING = {0.3, 0.5, 0.5};

#endif
